#include "pipelines/command/scan.h"

#include <exception>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/private_query.h"
#include "kernels/base/error.h"
#include "pipelines/command/play.h"

namespace sig::command {
namespace {

struct Scan {
  const TakeRows& take;
  std::optional<Schema> schema = {};
  int64_t count = 0;
  std::exception_ptr failure = {};
};

GstPadProbeReturn observe(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) noexcept {
  Scan& scan = *static_cast<Scan*>(data);
  try {
    if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0) {
      const Rows rows = to_rows(scan.schema.value(), GST_PAD_PROBE_INFO_BUFFER(info), scan.count);
      scan.count += rows.count;
      if (!scan.failure) scan.take(*scan.schema, rows);
    } else if (GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) == GST_EVENT_CAPS) {
      GstCaps* caps = nullptr;
      gst_event_parse_caps(GST_PAD_PROBE_INFO_EVENT(info), &caps);
      Schema schema = from_caps(caps);
      if (scan.count > 0 && (schema.columns != scan.schema->columns || schema.type != scan.schema->type))
        throw Error("the columns change after row {}", scan.count);
      scan.schema = std::move(schema);
    }
  } catch (...) {
    if (!scan.failure) scan.failure = std::current_exception();
  }
  return GST_PAD_PROBE_OK;
}

GstPadProbeReturn give_hint(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) noexcept {
  auto* hints = parse_query<HintsQuery>(GST_PAD_PROBE_INFO_QUERY(info));
  if (hints != nullptr) hints->hint = ReadHint::report;
  return hints != nullptr ? GST_PAD_PROBE_HANDLED : GST_PAD_PROBE_OK;
}

}  // namespace

std::string scan_rows(const Request& request, const std::string& path, const std::vector<Stage>& branch,
                      const TakeRows& take) {
  const PipelinePlan plan = {{branch}, {}};
  Inputs inputs;
  const Input& input = inputs.emplace_back(path);
  Scan scan{take};
  const Pipeline pipeline = make_pipeline(launch_arguments({input.source()}, plan, {"fakesink", {}}));
  const auto kinds =
      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM);
  gst_pad_add_probe(sink_pad_of(pipeline).get(), kinds, observe, &scan, nullptr);
  gst_pad_add_probe(sink_pad_of(pipeline).get(), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, give_hint, nullptr,
                    nullptr);
  Player(pipeline, request, inputs, nullptr).play();
  if (scan.failure) with_source(input.name(), [&] { std::rethrow_exception(scan.failure); });
  if (scan.count == 0) throw Error("{}: there are no rows", input.name());
  return input.name();
}

}  // namespace sig::command
