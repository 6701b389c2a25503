#include "pipelines/command/progress.h"

#include <algorithm>
#include <limits>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/formats/csv/time_bound.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "pipelines/command/probe.h"

namespace sig::command {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::string flag_of(const Flags& flags, const std::string& name) {
  const auto found = flags.find(name);
  return found != flags.end() ? found->second : "";
}

// `part` of `whole`, and 1 if it is no less.
double fraction(double part, double whole) { return part < whole ? part / whole : 1; }

// In seconds. Text that is no time is the element's to refuse.
double end_of(const std::string& text, const Format& format) try {
  return text.empty() ? kInfinity : parse_time_bound(text, format).to_double() * format.tick().to_double();
} catch (const Error&) {
  return kInfinity;
}

}  // namespace

Progress::Progress(const Pipeline& pipeline, const Request& request, const Inputs& inputs)
    : request_(request),
      goes_by_time_(request.verb->element == "sigresample" || request.verb->joins),
      sources_(inputs.size()),
      end_(kInfinity) {
  const double ratio = parse_rational(flag_of(request.flags, "ratio")).value_or(1).to_double();
  for (const auto& [place, flags] : request.own_flags) {
    if (const std::string offset = flag_of(flags, kTimeOffset); !offset.empty() && place < sources_.size())
      sources_[place].time_offset = parse_signed_duration(offset, kTimeOffset).to_double();
  }
  for (const GList* child = GST_BIN_CHILDREN(pipeline.get()); child != nullptr; child = child->next) {
    GstElement* element = GST_ELEMENT(child->data);
    const std::string_view factory = GST_OBJECT_NAME(gst_element_get_factory(element));
    if (factory.ends_with("enc"))
      watch_rows(own(gst_element_get_static_pad(element, "sink")).get(), output_, 1);
    if (!factory.ends_with("parse")) continue;

    const size_t place = branch_of(element).value_or(0);
    Source& source = sources_[place];
    source.size = inputs[place].is_file() ? inputs[place].size() : 0;
    const auto sink = own(gst_element_get_static_pad(element, "sink"));
    const auto rows = own(gst_element_get_static_pad(element, "src"));
    watch_rows(rows.get(), source, ratio);
    if (source.size == 0) continue;
    add_probe(sink.get(), GST_PAD_PROBE_TYPE_BUFFER, [&source, rows = rows.get()](GstPadProbeInfo* info) {
      source.bytes += static_cast<int64_t>(gst_buffer_get_size(GST_PAD_PROBE_INFO_BUFFER(info)));
      if (gint64 count = 0; gst_pad_query_duration(rows, GST_FORMAT_DEFAULT, &count)) source.all_rows = count;
      return GST_PAD_PROBE_OK;
    });
  }
}

void Progress::watch_rows(GstPad* pad, Passed& passed, double ratio) {
  const auto probe = [this, pad, &passed, ratio,
                      format = std::optional<Format>()](GstPadProbeInfo* info) mutable {
    if (!format) {
      format = from_caps(own(gst_pad_get_current_caps(pad)).get());
      if (&passed == &sources_.front()) end_ = end_of(flag_of(request_.flags, "end"), *format);
      if (format->style.contains("live")) is_live_ = true;
    }
    if (is_live_) return GST_PAD_PROBE_REMOVE;
    const Rows rows = to_rows(*format, GST_PAD_PROBE_INFO_BUFFER(info), passed.rows);
    if (rows.count == 0) return GST_PAD_PROBE_OK;
    if (goes_by_time_ && format->timing != Timing::none) {
      const double tick = format->tick().to_double();
      if (passed.rows == 0) passed.first = time_of(*format, rows, 0).to_double() * tick;
      passed.last = time_of(*format, rows, rows.count - 1).to_double() * tick;
    } else {
      passed.last = static_cast<double>(passed.rows + rows.count) * ratio;
    }
    passed.rows += rows.count;
    return GST_PAD_PROBE_OK;
  };
  add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, probe);
}

double Progress::Source::share_read() const {
  return all_rows > 0 ? fraction(static_cast<double>(rows), static_cast<double>(all_rows))
                      : fraction(static_cast<double>(bytes), static_cast<double>(size));
}

double Progress::share(bool extrapolates) const {
  if (request_.verb->element.empty()) return sources_.front().share_read();
  if (output_.rows == 0) return 0;
  const bool ends_with_last = flag_of(request_.flags, "span") == "all" &&
                              (request_.flags.contains("rate") || request_.flags.contains("every"));
  double end = ends_with_last ? -kInfinity : kInfinity;
  for (const Source& source : sources_) {
    const double read = extrapolates && source.rows > 0 ? source.share_read() : 1;
    const double own_end = source.first + (source.last - source.first) / read + source.time_offset;
    end = ends_with_last ? std::max(end, own_end) : std::min(end, own_end);
  }
  return fraction(output_.last - output_.first, std::min<double>(end, end_) - output_.first);
}

double Progress::share_of_result() const {
  const Flags& flags = request_.flags;
  if (is_live_ || flags.contains("like") || flag_of(flags, "gaps") == "drop") return 1;
  const bool filters =
      flags.contains("where") ||
      std::ranges::any_of(request_.own_flags, [](const auto& own) { return own.second.contains("where"); });
  return share(!filters);
}

}  // namespace sig::command
