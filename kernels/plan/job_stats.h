#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/base/portable.h"

namespace sig {

// The longest interval that was interpolated across, and the index of its curve. The step fills the high half
// of `word`, so one atomic maximum updates both.
struct Bridge {
  uint64_t word = 0;

  static SIG_PORTABLE Bridge of(double step, int64_t curve) {
    const auto rounded = static_cast<float>(step);
    uint32_t bits = 0;
    std::memcpy(&bits, &rounded, sizeof bits);
    return {uint64_t{bits} << 32 | static_cast<uint32_t>(curve)};
  }
  [[nodiscard]] double step() const {
    const auto bits = static_cast<uint32_t>(word >> 32);
    float rounded = 0;
    std::memcpy(&rounded, &bits, sizeof bits);
    return rounded;
  }
  [[nodiscard]] int64_t curve() const { return static_cast<uint32_t>(word); }
};

// What a job reports back, mostly for warnings and errors.
struct JobStats {
  static constexpr uint64_t kNone = UINT64_MAX;

  uint64_t clipped = 0;               // Values beyond the output's range.
  uint64_t outside = 0;               // Queries that the general path found beyond their knots.
  uint64_t spoiled = 0;               // Results that an infinity or an overflow left without a value.
  uint64_t uneven = 0;                // Splines whose steps differ by more than a factor of kMostStepRatio.
  uint64_t first_missing = kNone;     // Index of the first NaN that had to be output as an integer.
  uint64_t first_disordered = kNone;  // The first row whose own knots neither rise nor fall strictly.
  Bridge bridge;
  bool is_complete = false;    // The output is known to have no missing cell.
  bool needs_mending = false;  // A filter gave a NaN or an infinity, or a regrid left rows undone.

  void add(const JobStats& other) {
    clipped += other.clipped;
    outside += other.outside;
    spoiled += other.spoiled;
    uneven += other.uneven;
    first_missing = std::min(first_missing, other.first_missing);
    first_disordered = std::min(first_disordered, other.first_disordered);
    bridge.word = std::max(bridge.word, other.bridge.word);
  }
};

}  // namespace sig
