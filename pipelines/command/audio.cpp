#include "pipelines/command/audio.h"

#include <algorithm>

#include "kernels/base/error.h"

namespace sig::command {

const std::vector<AudioFile>& audio_files() {
  static const std::vector<AudioFile> files = {
      {"wav", {{"wavparse", {{"name", kDecoder}}, false}}, {"wavenc", {{"name", kEncoder}}, false}},
      {"flac",
       {{"flacparse", {}, false}, {"flacdec", {{"name", kDecoder}}}},
       {"flacenc", {{"name", kEncoder}}, false}}};
  return files;
}

const AudioFile* audio_file_named(const std::string& name) {
  const auto found = std::ranges::find(audio_files(), name, &AudioFile::name);
  return found != audio_files().end() ? &*found : nullptr;
}

void load_audio_element(const std::string& element) {
  const auto is_known = [&] {
    return gst_registry_check_feature_version(gst_registry_get(), element.c_str(), 1, 0, 0);
  };
  if (is_known()) return;
  const std::string plugin = element == "flacparse"        ? "audioparsers"
                             : element.starts_with("flac") ? "flac"
                                                           : element;
  const std::string path = fmt::format("{}/libgst{}.so", SIG_STOCK_PLUGIN_DIR, plugin);
  if (GstPlugin* loaded = gst_plugin_load_file(path.c_str(), nullptr)) gst_object_unref(loaded);
  if (!is_known())
    throw Error("the GStreamer element {} is not installed; it is among the good plugins", element);
}

}  // namespace sig::command
