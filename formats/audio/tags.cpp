#include "formats/audio/tags.h"

#include <glib.h>

#include <algorithm>

namespace sig {
namespace {

constexpr std::string_view kTagNotePrefix = "audio-tag-";
constexpr size_t kMostTagBytes = 1 << 16;
constexpr size_t kMostTags = 256;

std::string tag_as_utf8(std::string_view text) {
  if (g_utf8_validate_len(text.data(), text.size(), nullptr)) return std::string(text);
  std::string utf8;
  for (const unsigned char c : text) {
    if (c >= 0x80) utf8 += static_cast<char>(0xC0 | c >> 6);
    utf8 += static_cast<char>(c >= 0x80 ? 0x80 | (c & 0x3F) : c);
  }
  return utf8;
}

}  // namespace

void add_audio_tag(AudioTags& tags, std::string name, std::string_view text) {
  text = text.substr(0, text.find('\0'));
  const auto is_legal = [](char c) { return c >= ' ' && c <= '}' && c != '='; };
  if (text.empty() || name.empty() || !std::ranges::all_of(name, is_legal)) return;
  size_t size = name.size() + text.size();
  for (const auto& [other, value] : tags) size += other.size() + value.size();
  if (size > kMostTagBytes || tags.size() >= kMostTags) return;
  std::ranges::transform(name, name.begin(), g_ascii_toupper);
  std::string& value = tags[name];
  value += (value.empty() ? "" : ", ") + tag_as_utf8(text);
}

void store_audio_tags(const AudioTags& tags, Schema& schema) {
  for (const auto& [name, value] : tags) schema.notes[std::string(kTagNotePrefix) + name] = value;
}

AudioTags load_audio_tags(const Schema& schema) {
  AudioTags tags;
  for (const auto& [key, value] : schema.notes) {
    if (key.starts_with(kTagNotePrefix)) add_audio_tag(tags, key.substr(kTagNotePrefix.size()), value);
  }
  return tags;
}

}  // namespace sig
