#include "pipelines/command/probe.h"

#include <atomic>

#include "elements/core/bus_message.h"

namespace sig::command {
namespace {

struct HeldProbe {
  Probe probe;
  std::atomic<bool> has_failed = false;
};

GstPadProbeReturn run_probe(GstPad* pad, GstPadProbeInfo* info, gpointer data) noexcept {
  HeldProbe& held = *static_cast<HeldProbe*>(data);
  try {
    if (!held.has_failed) return held.probe(info);
  } catch (const std::exception& error) {
    held.has_failed = true;
    post_diagnostic(GST_PAD_PARENT(pad), {Code::failure, {}, Message("{}", error.what())});
  }
  if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) == 0) return GST_PAD_PROBE_OK;
  gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
  GST_PAD_PROBE_INFO_DATA(info) = nullptr;
  GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_ERROR;
  return GST_PAD_PROBE_HANDLED;
}

}  // namespace

void add_probe(GstPad* pad, unsigned types, Probe probe) {
  gst_pad_add_probe(pad, static_cast<GstPadProbeType>(types), run_probe, new HeldProbe{std::move(probe)},
                    [](gpointer held) { delete static_cast<HeldProbe*>(held); });
}

}  // namespace sig::command
