#include "elements/plugin.h"

#include <algorithm>

#include "elements/core/debug_log.h"
#include "elements/kinds.h"

namespace {

gboolean init_plugin(GstPlugin* plugin) noexcept {
  sig::send_log_to_gstreamer();
  const auto add = [plugin](const sig::ElementKind& kind) { return sig::register_element(plugin, kind); };
  return std::ranges::all_of(sig::element_kinds(), add) ? TRUE : FALSE;
}

}  // namespace

#define PACKAGE "gst-sig"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, sig, "Resampling of streams of sampled rows",
                  init_plugin, SIG_VERSION, "MIT/X11", PACKAGE, "Unknown package origin")

void sig::register_static_plugin() { gst_plugin_sig_register(); }
