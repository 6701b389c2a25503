#include "elements/plugin.h"

#include <algorithm>
#include <iterator>
#include <set>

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

void sig::register_static_elements(std::span<const std::string> words) {
  static GstPlugin* const plugin = [] {
    GstPlugin* made = nullptr;
    const auto keep = [](GstPlugin* empty, gpointer place) -> gboolean {
      *static_cast<GstPlugin**>(place) = empty;
      return TRUE;
    };
    const GstPluginDesc& about = gst_plugin_desc;
    gst_plugin_register_static_full(about.major_version, about.minor_version, about.name, about.description,
                                    keep, about.version, about.license, about.source, about.package,
                                    about.origin, static_cast<gpointer>(&made));
    return made;
  }();
  const auto is_new = [](const std::string& word) {
    static std::set<std::string> seen;
    return word.starts_with("sig") && word.find_first_of("=.") == std::string::npos &&
           seen.insert(word).second;
  };
  std::vector<std::string> names;
  std::ranges::copy_if(words, std::back_inserter(names), is_new);
  if (names.empty()) return;
  for (ElementKind& kind : element_kinds(names)) register_element(plugin, std::move(kind));
}
