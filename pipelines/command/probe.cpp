#include "pipelines/command/probe.h"

#include <atomic>

#include "elements/core/printable.h"

namespace sig::command {
namespace {

GQuark probe_domain() { return g_quark_from_static_string("sig-probe-error"); }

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
    gst_element_message_full(GST_PAD_PARENT(pad), GST_MESSAGE_ERROR, probe_domain(), 0,
                             g_strdup(printable(error.what()).c_str()), nullptr, "", "", 0);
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

bool is_from_probe(const GError* error) { return error->domain == probe_domain(); }

}  // namespace sig::command
