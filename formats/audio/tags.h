#pragma once

#include <map>
#include <string>
#include <string_view>

#include "kernels/base/schema.h"

namespace sig {

// The text tags of an audio file, under the names that FLAC's comments have: TITLE, ARTIST and so on.
using AudioTags = std::map<std::string, std::string>;

// Ignores a tag that would take the total past 64 KiB, such as a picture in base64. Text that is not UTF-8 is
// read as Latin-1, and the values of a repeated name are joined.
void add_audio_tag(AudioTags& tags, std::string name, std::string_view text);

// The key in Schema::notes for the channels' speakers, in the bits that WAV and FLAC share. GStreamer's
// channel-mask has other bits.
constexpr const char* kSpeakersNote = "audio-speakers";

// Rows carry their tags in Schema::notes.
void store_audio_tags(const AudioTags& tags, Schema& schema);
AudioTags load_audio_tags(const Schema& schema);

}  // namespace sig
