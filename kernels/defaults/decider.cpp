#include "kernels/defaults/decider.h"

#include <algorithm>
#include <set>
#include <utility>

#include "kernels/base/error.h"
#include "kernels/defaults/column_names.h"

namespace sig {

Decider::Decider(const StreamContext& context, Schema input, ResampleOptions asked, Kinds kinds)
    : reporter_(context.reporter),
      is_live_(context.is_live),
      input_(std::move(input)),
      asked_(std::move(asked)),
      kinds_(std::move(kinds)),
      decision_(decide(input_, {}, {}, asked_, is_live_)),
      working_(working_schema(input_, decision_.options)) {}

std::optional<int64_t> Decider::live_rows_needed() const {
  constexpr int64_t kMostRows = 4096;  // Their stamps may all be equal.
  constexpr double kLeastSeconds = 0.5;
  const bool compares_rates =
      asked_.is_method_auto || (!is_bin(asked_.method) && std::ranges::any_of(input_.names, names_trigger));
  if (input_.time.timing != Timing::stamped || asked_.target.times || asked_.follows_input || !compares_rates)
    return 1;
  const double span =
      std::max(new_step(input_, asked_.target).value_or(0), kLeastSeconds / input_.time.tick().to_double());
  std::set<int64_t> stamps;
  int64_t count = 0;
  for (const RowRef& row : held_.sample(kMostRows)) {
    stamps.insert(row.knot());
    if (++count == kMostRows || stamps.size() > kLeastSteps ||
        static_cast<double>(Int128{*stamps.rbegin()} - *stamps.begin()) >= span)
      return count;
  }
  return std::nullopt;
}

std::optional<int64_t> Decider::rows_needed() const {
  constexpr int64_t kForSteps = kUsualSteps + 1;
  if (is_live_) return live_rows_needed();
  if (input_.sample_rows > 0) return std::max(input_.sample_rows, kForSteps);
  // One series of a table. A sparse column needs many rows to show its steps.
  if (input_.is_text)
    return std::clamp(static_cast<int64_t>((4 << 20) / input_.row_bytes()), kForSteps, int64_t{1024});
  const bool needs_steps = asked_.is_method_auto || asked_.limits_gaps || !input_.names.empty();
  return input_.time.timing == Timing::stamped && needs_steps ? kForSteps : 1;
}

bool Decider::hold(const Rows& rows) {
  held_.add(rows);
  return held_.count() >= rows_needed().value_or(INT64_MAX);
}

// A table with a key reaches a Decider only as an input of align.
void Decider::refuse_key(Sample sample) const {
  const auto key = find_key(input_, sample);
  if (!key) return;
  throw Error(
      "column '{0}' tells several series apart; `where='{0}=VALUE'` takes one of them, and `by=none` takes "
      "them as one",
      name_of(input_, *key));
}

std::vector<Rows> Decider::settle(const std::function<ResampleCore&()>& rebuild) {
  is_settled_ = true;
  const bool reads_values = input_.sample_rows > 0 && !is_live_;
  std::vector<RowRef> sample = held_.sample(rows_needed().value_or(INT64_MAX));
  try {
    if (reads_values && asked_.finds_key) refuse_key(sample);
    if (!kinds_) found_kinds_ = find_kinds(input_, sample, reads_values);
    decision_ = decide(input_, sample, kinds_ ? *kinds_ : found_kinds_, asked_, is_live_);
  } catch (const Error&) {
    held_.take();
    throw;
  }
  working_ = working_schema(input_, decision_.options);
  if (reads_values || kinds_) later_rows_ = std::make_unique<LaterRows>(input_, sample, decision_);
  ResampleCore& core = rebuild();
  if (!is_live_ && !decision_.options.dejitters && sample.size() > 1) {
    std::ranges::stable_sort(sample, {}, &RowRef::knot);
    core.prime(sample);
  }
  return held_.take();
}

std::pair<Schema, ResampleOptions> Decider::decide_for(const Target& target, SampleType type) const {
  ResampleOptions asked = asked_;
  asked.target = target;
  asked.output_type = type;
  asked = decide_again(input_, decision_, kinds_ ? *kinds_ : found_kinds_, std::move(asked), is_live_);
  return {working_schema(input_, asked), asked};
}

void Decider::ask_for(const Target& target, SampleType type) {
  std::tie(working_, decision_.options) = decide_for(target, type);
  asked_.target = target;
  asked_.output_type = type;
}

void Decider::warn() {
  for (Diagnostic& warning : std::exchange(decision_.warnings, {})) reporter_.report(std::move(warning));
}

}  // namespace sig
