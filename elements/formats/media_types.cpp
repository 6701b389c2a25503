#include "elements/formats/media_types.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "formats/compression/compressed_file.h"

namespace sig {
namespace {

constexpr const char* kAnyBytes = "application/octet-stream";
constexpr const char* kUnalignedAudio = "audio/x-unaligned-raw";
constexpr const char* kUnalignedVideo = "video/x-unaligned-raw";

// By the values of `compress`.
const std::map<std::string, std::string>& compressed_types() {
  static const std::map<std::string, std::string> types = {{"gzip", "application/x-gzip"},
                                                           {"zstd", "application/zstd"},
                                                           {"xz", "application/x-xz"},
                                                           {"bzip2", "application/x-bzip"}};
  return types;
}

bool is_raw_format(const FileFormat& format) { return format.media_type == kAnyBytes; }

// What typefind and other sources may call such bytes.
std::vector<std::string> other_types(const FileFormat& format) {
  if (is_raw_format(format))
    return {"application/x-signal", "audio/x-raw", "video/x-raw", kUnalignedAudio, kUnalignedVideo};
  if (format.media_type.starts_with("text/"))
    return {"text/plain", "text/x-raw", "text/utf-16", "text/utf-32", "application/json", kAnyBytes};
  if (format.name == "wav") return {"audio/x-rf64", kAnyBytes};
  if (format.name == "xlsx") return {"application/zip", kAnyBytes};
  return {kAnyBytes};
}

std::string caps_text(const FileFormat& format, std::vector<std::string> others, bool may_be_compressed) {
  others.insert(others.begin(), format.media_type);
  for (const auto& [name, type] : compressed_types()) {
    if (may_be_compressed) others.push_back(type);
  }
  return fmt::format("{}", fmt::join(others, "; "));
}

// For rawaudioparse use-sink-caps=true. Null if audio caps cannot describe the rows.
Owned<GstCaps> as_unaligned_audio(const Schema& schema) {
  // In the order of Scalar.
  constexpr auto kFormats = std::to_array({"U8", "S8", "U16", "S16", "S32", "F32", "F64"});
  constexpr int64_t kMostChannels = 64;
  const int64_t channels = schema.columns * schema.type.parts;
  const Rational& rate = schema.time.rate;
  if (schema.time.timing != Timing::regular || rate.den() != 1 || rate > G_MAXINT || channels > kMostChannels)
    return nullptr;
  std::string format = kFormats.at(static_cast<size_t>(schema.type.scalar));
  if (size_of(schema.type.scalar) > 1) format += G_BYTE_ORDER == G_LITTLE_ENDIAN ? "LE" : "BE";
  auto caps =
      own(gst_caps_new_simple(kUnalignedAudio, "format", G_TYPE_STRING, format.c_str(), "layout",
                              G_TYPE_STRING, "interleaved", "rate", G_TYPE_INT, static_cast<gint>(rate.num()),
                              "channels", G_TYPE_INT, static_cast<gint>(channels), nullptr));
  if (channels > 2) gst_caps_set_simple(caps.get(), "channel-mask", GST_TYPE_BITMASK, guint64{0}, nullptr);
  return caps;
}

}  // namespace

std::string parser_caps(const FileFormat& format) { return caps_text(format, other_types(format), true); }

std::string encoder_caps(const FileFormat& format) {
  std::vector<std::string> others;
  if (is_raw_format(format)) others = {kUnalignedAudio, kUnalignedVideo};
  return caps_text(format, std::move(others), can_compress(format));
}

Owned<GstCaps> choose_encoder_caps(GstPad* source, const FileFormat& format, const Settings& settings,
                                   const Schema& schema) {
  if (can_compress(format) && compressed_types().contains(settings.text(kCompress)))
    return own(gst_caps_new_empty_simple(compressed_types().at(settings.text(kCompress)).c_str()));
  auto plain = own(gst_caps_new_empty_simple(format.media_type.c_str()));
  if (!is_raw_format(format)) return plain;
  const auto allowed = own(gst_pad_peer_query_caps(source, nullptr));
  if (gst_caps_can_intersect(allowed.get(), plain.get())) return plain;
  auto audio = settings.flag("stamped") ? nullptr : as_unaligned_audio(schema);
  return audio && gst_caps_can_intersect(allowed.get(), audio.get()) ? std::move(audio) : nullptr;
}

}  // namespace sig
