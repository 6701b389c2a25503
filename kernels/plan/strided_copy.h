#pragma once

#include <array>

#include "kernels/plan/element.h"

namespace sig {

// Maps each number x of a copy to x·factor + shift.
struct Scaling {
  double factor = 1;
  double shift = 0;

  [[nodiscard]] SIG_PORTABLE bool is_none() const { return factor == 1 && shift == 0; }
  SIG_PORTABLE double operator()(double x) const { return is_none() ? x : x * factor + shift; }
};

// A copy between two strided arrays of one shape, in the memory of one backend. Strides are in bytes.
struct StridedCopy {
  static constexpr int kMostRank = 6;

  struct Axis {
    int64_t size;
    int64_t from;
    int64_t to;
  };
  struct Offsets {
    int64_t from = 0;
    int64_t to = 0;
  };

  const std::byte* from;
  std::byte* to;
  NumberType from_element;
  NumberType to_element;
  Scaling scaling;
  int unit;  // 1, 2, 4, 8 or 16. Addresses and strides are multiples of it.
  // `to` is densest along the last axis. If `is_transposing`, `from` is densest along the one before.
  int rank;  // At least 2.
  std::array<Axis, kMostRank> axes;
  bool is_transposing;

  // If not, pieces of `unit` bytes are moved.
  [[nodiscard]] bool converts() const { return from_element != to_element || !scaling.is_none(); }

  // How many indices the first `count` axes have together.
  [[nodiscard]] SIG_PORTABLE int64_t size_of_first(int count) const {
    int64_t size = 1;
    for (int i = 0; i < count; ++i) size *= axes[i].size;
    return size;
  }

  // The place of the `index`-th of those, in row-major order.
  [[nodiscard]] SIG_PORTABLE Offsets offsets(int64_t index, int count) const {
    Offsets at;
    for (int i = count - 1; i >= 0; --i) {
      const int64_t rest = i > 0 ? index / axes[i].size : 0;
      at.from += (index - rest * axes[i].size) * axes[i].from;
      at.to += (index - rest * axes[i].size) * axes[i].to;
      index = rest;
    }
    return at;
  }
};

// What a conversion could not keep.
struct Losses {
  uint64_t clipped = 0;
  uint64_t missing = 0;  // NaNs that had to become integers.
};

}  // namespace sig
