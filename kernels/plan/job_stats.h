#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/base/portable.h"

namespace sig {

// The longest step that the general path interpolated in, and the curve that has it, in one word:
// the larger word has the longer step, so one atomic maximum keeps both.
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

// What a job met that the user must hear of.
struct JobStats {
  static constexpr uint64_t kNone = UINT64_MAX;

  uint64_t clipped = 0;               // Values beyond the output's range.
  uint64_t outside = 0;               // Queries that the general path found beyond their knots.
  uint64_t spoiled = 0;               // Its results that an infinity or an overflow took the value from.
  uint64_t uneven = 0;                // Its splines whose steps differ more than kMostStepRatio times.
  uint64_t first_missing = kNone;     // The first output scalar that is missing though it is an integer.
  uint64_t first_disordered = kNone;  // The first row whose own knots neither rise nor fall strictly.
  Bridge bridge;
  bool is_complete = false;    // The output is known to have no missing cell.
  bool needs_mending = false;  // A filter gave a NaN or an infinity.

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
