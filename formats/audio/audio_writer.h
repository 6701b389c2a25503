#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/audio/tags.h"
#include "formats/io/writer.h"
#include "kernels/base/settings.h"

// What the writers of WAV and FLAC share: checking that rows can be audio, and finding their rate.
namespace sig {

// Everything that an audio header states about the samples, except their rate and count.
struct AudioLayout {
  Scalar scalar = Scalar::i16;
  int bits = 16;
  int channels = 1;
  uint32_t speakers = 0;  // WAV's channel mask, or 0 if the channels are for no speakers in particular.
  AudioTags tags;
};

// Lays out the bytes of one audio file.
class AudioEncoder {
 public:
  virtual ~AudioEncoder() = default;

  // `samples` are whole rows, at least one.
  virtual void append(const Bytes& samples, int rate) = 0;
  // Only after an append.
  virtual void finish() = 0;
};

// What a kind of audio file can hold.
struct AudioFileKind {
  std::string name;  // For messages.
  std::vector<Scalar> scalars;
  int most_bits = 0;  // Of an integer.
  int most_channels = 0;
  int most_rate = 0;
  size_t bytes_of_24_bits = 0;  // Bytes per 24-bit sample in the encoder's input.
  // Whether a later append may correct the rate of the whole file. If so, rows need not wait until the rate
  // is known.
  bool may_correct_rate = false;
  std::unique_ptr<AudioEncoder> (*make_encoder)(const AudioLayout&, const WriteContext&) = nullptr;
};

std::vector<Property> audio_write_properties();

// Throws Error if the format cannot hold this schema. If Writer::write refuses a row, the earlier rows are
// kept, and Writer::finish still makes a valid file of them.
std::unique_ptr<Writer> make_audio_writer(AudioFileKind kind, const Settings& settings, const Schema& schema,
                                          const WriteContext& context);

}  // namespace sig
