// The properties of sigalign that may be set while it plays.

#include "elements/align/align.h"
#include "elements/align/align_pad.h"
#include "elements/core/caps.h"
#include "elements/transform/caps_proxy.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "library/operations/align.h"

namespace sig {

// Each of `rate` and `every` replaces the other.
void Align::check_change(Settings& changed, const std::string& name) {
  if (!changed.text(name).empty()) changed.set(name == "rate" ? "every" : "rate", std::string());
  parse_align_options(changed);
  has_changes_ = true;
}

void Align::check_rate(const std::optional<Rational>& rate) {
  const auto allowed = own(gst_pad_peer_query_caps(source_, own(gst_caps_from_string(kSignalCaps)).get()));
  if (const auto nearest = nearest_row_rate(allowed.get(), rate); rate && nearest && nearest != rate)
    throw Error("downstream takes only {}", describe_rate(nearest->to_double()));
}

void Align::apply_changes() {
  if (!has_changes_.exchange(false) || inboxes_.has_failed()) return;
  std::map<size_t, Rational> offsets = offsets_;
  for (const auto& [number, pad] : sink_pads()) {
    if (const auto known = input_of_pad_.find(number); known != input_of_pad_.end())
      offsets[known->second] = time_offset_of(pad_settings(pad.get()));
  }
  const auto change_to = [&](const Settings& wanted) {
    const Target target = fit_align_options(wanted, first_inputs_, true).resample.target;
    check_rate(target.rate);
    aligner_->change({target, offsets});
    offsets_ = offsets;
  };
  if (const Settings now = settings(); !changes_between(now, in_use_).empty()) {
    try {
      change_to(now);
      in_use_ = now;
    } catch (const Error& error) {
      undo_change(now, in_use_, error);
    }
  }
  if (offsets != offsets_) change_to(in_use_);
}

}  // namespace sig
