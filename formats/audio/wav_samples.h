#pragma once

#include <cstdint>

#include "kernels/base/bytes.h"
#include "kernels/base/sample_type.h"

namespace sig {

// The format tags of WAV.
constexpr uint16_t kWavIntegers = 1;
constexpr uint16_t kWavFloats = 3;
constexpr uint16_t kWavALaw = 6;
constexpr uint16_t kWavMuLaw = 7;
constexpr uint16_t kWavExtensible = 0xFFFE;  // The true tag follows the channel mask.

// How the samples of a WAV file are stored. libsndfile decodes them.
class WavSamples {
 public:
  // Throws Error for an encoding that is not read.
  WavSamples(uint16_t tag, int bytes, bool is_big_endian);

  [[nodiscard]] size_t stored_size() const { return bytes_; }
  [[nodiscard]] Scalar scalar() const { return scalar_; }
  [[nodiscard]] bool has_24_bits() const { return bytes_ == 3; }
  // Whether the stored bytes are already cells of scalar().
  [[nodiscard]] bool is_native() const { return is_native_; }

  // `cells` has room for one scalar() for each sample of `stored`.
  void decode(const Bytes& stored, const Bytes& cells) const;

 private:
  size_t bytes_;
  Scalar scalar_ = Scalar::i16;
  int sndfile_format_ = 0;
  bool is_native_ = false;
};

}  // namespace sig
