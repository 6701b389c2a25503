#pragma once

#include <gst/gst.h>

#include <span>
#include <string>

#include "elements/audio/media_library.h"
#include "elements/core/handles.h"
#include "kernels/base/schema.h"

// Conversion of audio/x-raw caps to a Schema.
namespace sig {

constexpr const char* kAudioMedia = "audio/x-raw";

// The key of Schema::notes under which rows keep the channel-mask of their caps.
constexpr const char* kMaskNote = "audio-channel-mask";

// A value of the caps field `format`.
struct AudioEncoding {
  GstAudioFormat format;
  std::string name;
  size_t bytes;
  Scalar scalar;     // Of the rows. Unsigned samples of more than 16 bits are centred on 0, as i32.
  bool has_24_bits;  // Also set for 18 and 20 bits, which are the top bits of 24.
};
// Every format. Of those with one kind of row, the most usual comes first.
std::span<const AudioEncoding> audio_encodings();
// The format that has the same bytes as `scalar`.
GstAudioFormat native_audio_format(Scalar scalar);

// A pad template: rows, and audio in any format and layout.
std::string rows_or_any_audio();

// Whether fixed `caps` are audio.
bool is_audio(const GstCaps* caps);
bool is_interleaved(const GstCaps* caps);
// Both throw an Error that names any field that is missing or invalid.
const AudioEncoding& encoding_of(const GstCaps* caps);
Schema audio_schema_of(const GstCaps* caps);

// The timestamp jitter that GStreamer's audio sinks and encoders tolerate by default, or half a step if that
// is more. In nanoseconds.
int64_t most_audio_jitter(const Rational& rate);

// Returns the rate in `allowed` that is nearest to the rate of the audio caps `input`.
Rational nearest_audio_rate(const GstCaps* allowed, const GstCaps* input);

// Whether `caps` allow `media` with this field.
template <class... Value>
bool allows_field(const GstCaps* caps, const char* media, const char* field, Value... value) {
  return gst_caps_can_intersect(caps, own(gst_caps_new_simple(media, field, value..., nullptr)).get());
}
// The value of an integer field that `caps` allow nearest to `wanted`.
int nearest_allowed(const GstCaps* caps, const char* field, int wanted);

}  // namespace sig
