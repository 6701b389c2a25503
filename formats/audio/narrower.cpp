#include "formats/audio/narrower.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "kernels/base/error.h"

namespace sig {
namespace {

int32_t clamp_to_24_bits(int32_t value) { return std::clamp(value, -(1 << 23), (1 << 23) - 1); }

// Returns how many values were clipped.
template <size_t kBytes>
uint64_t pack_24_bits(std::span<const int32_t> values, std::byte* sample) {
  constexpr size_t kSkipped = std::endian::native == std::endian::big ? 4 - kBytes : 0;
  uint64_t clipped = 0;
  for (const int32_t wide : values) {
    const int32_t value = clamp_to_24_bits(wide);
    clipped += value != wide ? 1 : 0;
    std::memcpy(sample, reinterpret_cast<const std::byte*>(&value) + kSkipped, kBytes);
    sample += kBytes;
  }
  return clipped;
}

}  // namespace

Bytes Narrower::narrow(const Schema& schema, const Rows& rows, size_t sample_bytes) {
  const auto values = rows.values.as<const int32_t>();
  Bytes samples = allocate_bytes(values.size() * sample_bytes);
  const uint64_t clipped = (sample_bytes == 3 ? pack_24_bits<3> : pack_24_bits<4>)(values, samples.data);
  if (clipped > 0 && !schema.is_24_bit) {
    const auto bad = std::ranges::find_if(values, [](int32_t v) { return v != clamp_to_24_bits(v); });
    const int64_t cell = bad - values.begin();
    throw Error(at(rows.describe(cell / schema.columns)),
                "{} is {}, but the audio output holds at most 24 bits; WAV holds 32",
                schema.describe_column(cell % schema.columns), *bad);
  }
  clipped_ += clipped;
  return samples;
}

void Narrower::report(Reporter& reporter) {
  const uint64_t clipped = std::exchange(clipped_, 0);
  if (clipped == 0) return;
  reporter.warn(Code::inaccurate,
                "{} beyond the range of 24 bits and clipped; `output-type=i32` or f32 keeps {} in WAV",
                counted(clipped, "sample is", "samples are"), clipped == 1 ? "it" : "them");
}

}  // namespace sig
