#pragma once

#include <gst/gst.h>

#include <span>
#include <string>

#include "elements/core/handles.h"
#include "kernels/base/schema.h"

// Conversion of audio/x-raw caps to a Schema, and helpers for caps queries.
namespace sig {

constexpr const char* kAudioMedia = "audio/x-raw";

// The key of Schema::notes under which rows keep the channel-mask of their caps.
constexpr const char* kMaskNote = "audio-channel-mask";

// A value of the caps field `format`, in native byte order.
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
// Both throw an Error that names any field that is missing or invalid.
const AudioEncoding& encoding_of(const GstCaps* caps);
Schema audio_schema_of(const GstCaps* caps);

// Given the caps on one side of a resampler, returns those possible on the other. Audio may change only its
// rate, and its format if `frees_format`. With `prefers_same`, the unchanged rate is listed first.
Owned<GstCaps> with_any_rate(const GstCaps* caps, bool frees_format, bool prefers_same);

// The rates of `caps`, as rows and as audio, with every other field left open.
Owned<GstCaps> rates_of(const GstCaps* caps);

// Returns the rate in `allowed` that is nearest to the rate of the audio caps `input`.
Rational nearest_audio_rate(const GstCaps* allowed, const GstCaps* input);

}  // namespace sig
