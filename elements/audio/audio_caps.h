#pragma once

#include <gst/gst.h>

#include <span>
#include <string>

#include "elements/core/handles.h"
#include "kernels/base/schema.h"

// How audio/x-raw caps read as regular rows, and what a caps query makes of them.
namespace sig {

constexpr const char* kAudioMedia = "audio/x-raw";

// The key of Schema::notes under which rows keep the channel-mask of their caps.
constexpr const char* kMaskNote = "audio-channel-mask";

// A value of the caps field `schema`, in native byte order.
struct AudioEncoding {
  std::string name;
  Scalar scalar;  // Of the rows.
  size_t bytes;
  bool has_24_bits;
};
std::span<const AudioEncoding> audio_encodings();

// Pad templates: rows, and audio in any encoding or only in those that audioresample takes.
std::string rows_or_any_audio();
std::string rows_or_plain_audio();

// Whether fixed `caps` are audio.
bool is_audio(const GstCaps* caps);
// Both throw Error that names the field which is absent or wrong.
const AudioEncoding& encoding_of(const GstCaps* caps);
Schema audio_schema_of(const GstCaps* caps);

// What can be on one side of a resampler that has `caps` on the other. For audio only the rate is free, and
// the format if `frees_format`; with `prefers_same`, the same rate comes first.
Owned<GstCaps> with_any_rate(const GstCaps* caps, bool frees_format, bool prefers_same);

// The rates of `caps`, as rows and as audio, with every other field left open.
Owned<GstCaps> rates_of(const GstCaps* caps);

// The rate nearest to that of the audio `input` at which `allowed` takes it.
Rational nearest_audio_rate(const GstCaps* allowed, const GstCaps* input);

}  // namespace sig
