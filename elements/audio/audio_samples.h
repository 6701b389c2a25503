#pragma once

#include <memory>

#include "elements/audio/media_library.h"
#include "kernels/base/bytes.h"

// The formats and layouts of audio samples.
namespace sig {

// Converts samples to another format, from full scale to full scale. It rounds, and does not dither.
class SampleConverter {
 public:
  SampleConverter(GstAudioFormat from, GstAudioFormat to);

  // Returns `samples` themselves if the formats are the same.
  [[nodiscard]] Bytes convert(const Bytes& samples) const;

 private:
  size_t from_bytes_ = 0;
  size_t to_bytes_ = 0;
  std::shared_ptr<GstAudioConverter> converter_;
};

// Where the samples of non-interleaved audio lie.
struct Planes {
  size_t sample_bytes;
  size_t channels;
  size_t samples;                  // In each channel.
  const gsize* offsets = nullptr;  // Of each channel. If null, the channels follow one another.

  [[nodiscard]] size_t offset(size_t channel) const {
    return offsets != nullptr ? offsets[channel] : channel * samples * sample_bytes;
  }
};

// Throws Error if a plane reaches past the end of `planar`.
Bytes interleave(const Bytes& planar, const Planes& planes);
Bytes deinterleave(const Bytes& frames, size_t sample_bytes, size_t channels);

}  // namespace sig
