#include "pipelines/command/progress.h"

#include <algorithm>
#include <limits>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/element.h"
#include "elements/core/private_query.h"
#include "formats/array/layout.h"
#include "formats/load.h"
#include "formats/table/time_bound.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "pipelines/command/flags.h"
#include "pipelines/command/probe.h"

namespace sig::command {
namespace {

ReadHint hint_beyond(GstPad* pad) {
  HintsQuery hints;
  ask_peer(pad, hints);
  return hints.hint;
}

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::string flag_of(const Flags& flags, const std::string& name) {
  const auto found = flags.find(name);
  return found != flags.end() ? found->second : "";
}

// Returns part / whole, at most 1.
double fraction(double part, double whole) { return part < whole ? part / whole : 1; }

// Returns --end in seconds, or infinity if it is absent or invalid. The element reports an invalid value.
double end_of(const std::string& text, const Schema& schema) try {
  return text.empty() ? kInfinity
                      : parse_time_bound(text, schema).to_double() * schema.time.tick().to_double();
} catch (const Error&) {
  return kInfinity;
}

}  // namespace

Progress::Progress(const Pipeline& pipeline, const Request& request, const Inputs& inputs)
    : request_(request),
      goes_by_time_(request.verb->element == "sigresample" || request.verb->joins),
      ratio_(parse_rational(flag_of(request.flags, "ratio")).value_or(1).to_double()),
      sources_(inputs.size()),
      end_(kInfinity) {
  for (const auto& [place, flags] : request.own_flags) {
    if (const std::string offset = flag_of(flags, kTimeOffset); !offset.empty() && place < sources_.size())
      sources_[place].time_offset = parse_signed_duration(offset, kTimeOffset).to_double();
  }
  for (const GList* child = GST_BIN_CHILDREN(pipeline.get()); child != nullptr; child = child->next) {
    GstElement* element = GST_ELEMENT(child->data);
    const std::string_view factory = GST_OBJECT_NAME(gst_element_get_factory(element));
    if (!factory.starts_with("sig")) continue;
    if (factory.ends_with("enc") || factory.ends_with("sink"))
      watch_rows(own(gst_element_get_static_pad(element, "sink")).get(), output_, 1);
    if (!factory.ends_with("parse") && !factory.ends_with("src")) continue;

    const size_t place = branch_of(element).value_or(0);
    Source& source = sources_[place];
    source.input = &inputs[place];
    source.parser = element;
    source.size = inputs[place].is_file() ? inputs[place].size() : 0;
    const auto sink = own(gst_element_get_static_pad(element, "sink"));
    const auto rows = own(gst_element_get_static_pad(element, "src"));
    watch_rows(rows.get(), source, ratio_);
    if (source.size == 0) continue;
    const bool has_bytes = sink != nullptr;
    add_probe(has_bytes ? sink.get() : rows.get(), GST_PAD_PROBE_TYPE_BUFFER,
              [&source, has_bytes, rows = rows.get()](GstPadProbeInfo* info) {
                if (has_bytes)
                  source.bytes += static_cast<int64_t>(gst_buffer_get_size(GST_PAD_PROBE_INFO_BUFFER(info)));
                if (gint64 count = 0; gst_pad_query_duration(rows, GST_FORMAT_DEFAULT, &count))
                  source.all_rows = count;
                return GST_PAD_PROBE_OK;
              });
  }
}

void Progress::watch_rows(GstPad* pad, Passed& passed, double ratio) {
  const auto probe = [this, pad, &passed, ratio,
                      schema = std::optional<Schema>()](GstPadProbeInfo* info) mutable {
    if (!schema) {
      schema = from_caps(own(gst_pad_get_current_caps(pad)).get());
      if (&passed == &sources_.front()) end_ = end_of(flag_of(request_.flags, "end"), *schema);
      if (schema->is_live) is_live_ = true;
      if (layout_of(*schema)) has_layout_ = true;
    }
    if (is_live_) return GST_PAD_PROBE_REMOVE;
    note(passed, *schema, to_rows(*schema, GST_PAD_PROBE_INFO_BUFFER(info), passed.rows), ratio);
    return GST_PAD_PROBE_OK;
  };
  add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, probe);
}

void Progress::note(Passed& passed, const Schema& schema, const Rows& rows, double ratio) const {
  if (rows.count == 0) return;
  if (goes_by_time_ && schema.time.timing != Timing::none) {
    const double tick = schema.time.tick().to_double();
    if (passed.rows == 0) passed.first = time_of(schema, rows, 0).to_double() * tick;
    passed.last = time_of(schema, rows, rows.count - 1).to_double() * tick;
    passed.has_stamps = schema.time.timing == Timing::stamped;
  } else {
    if (passed.rows == 0) passed.first = ratio;
    passed.last = static_cast<double>(passed.rows + rows.count) * ratio;
  }
  passed.rows += rows.count;
}

double Progress::Source::share_read() const {
  return all_rows > 0 ? fraction(static_cast<double>(rows), static_cast<double>(all_rows))
                      : fraction(static_cast<double>(bytes), static_cast<double>(size));
}

double Progress::Source::end() const {
  if (measured.rows > 0) return measured.last + time_offset;
  return first + (last - first) / (rows > 0 ? share_read() : 1) + time_offset;
}

double Progress::share_done() const {
  if (request_.verb->element.empty() || has_layout_) return sources_.front().share_read();
  if (output_.rows < 2) return 0;
  const bool ends_with_last = flag_of(request_.flags, "span") == "all" && !output_.has_stamps;
  double end = sources_.front().end();
  for (const Source& source : sources_)
    end = ends_with_last ? std::max(end, source.end()) : std::min(end, source.end());
  const double made = output_.last - output_.first;
  const double step = made / static_cast<double>(output_.rows - 1);
  return fraction(made + step, std::min<double>(end, end_) - output_.first + step);
}

bool Progress::result_grows_evenly() const {
  return !is_live_ && !has_layout_ && !output_.has_stamps && flag_of(request_.flags, "gaps") != "drop";
}

bool Progress::reads_pipe() const {
  return std::ranges::any_of(sources_, [](const Source& source) { return source.size == 0; });
}

void Progress::measure_files() {
  for (Source& source : sources_) {
    const bool is_known = source.measured.rows > 0 || (source.all_rows > 0 && !source.has_stamps);
    if (is_known || source.size == 0) continue;
    const std::string factory = GST_OBJECT_NAME(gst_element_get_factory(source.parser));
    const FileFormat& file_format = *std::ranges::find(
        file_formats(), factory, [](const FileFormat& format) { return parser_of(format.name); });
    const ReadHint hint = hint_beyond(own(gst_element_get_static_pad(source.parser, "src")).get());
    const std::string path = source.input->path() == kStandardStream ? "/dev/stdin" : source.input->path();
    try {
      scan_again(
          path, file_format, Element::of(source.parser).settings(), hint,
          [&](const Schema& schema, const Rows& rows) { note(source.measured, schema, rows, ratio_); });
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The job will stop at the same row, and say why.
    }
  }
}

}  // namespace sig::command
