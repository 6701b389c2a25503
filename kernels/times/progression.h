#pragma once

#include <cstdint>

#include "kernels/base/portable.h"

namespace sig {

// A position among the knots. Integer knots are subtracted as integers, so timestamps lose no precision.
template <class Knot>
struct Position {
  Knot whole;
  double fraction = 0;

  [[nodiscard]] SIG_PORTABLE double past(Knot knot) const {
    return static_cast<double>(whole - knot) + fraction;
  }
};

// Evenly spaced positions with an exact rational step: the first is whole + remainder / denominator.
struct Progression {
  int64_t whole = 0;
  uint64_t remainder = 0;
  int64_t step_whole = 0;
  uint64_t step_remainder = 0;
  uint64_t denominator = 1;  // Below 2^63.
  bool drops_fraction = false;

  [[nodiscard]] SIG_PORTABLE Position<int64_t> position() const {
    if (drops_fraction) return {whole};
    return {whole, static_cast<double>(static_cast<int64_t>(remainder)) /
                       static_cast<double>(static_cast<int64_t>(denominator))};
  }

  SIG_PORTABLE void advance() {
    remainder += step_remainder;
    const bool carry = remainder >= denominator;
    remainder -= carry ? denominator : 0;
    whole += step_whole + (carry ? 1 : 0);
  }

  [[nodiscard]] SIG_PORTABLE Progression after(int64_t steps) const {
    const __uint128_t sum =
        static_cast<__uint128_t>(step_remainder) * static_cast<uint64_t>(steps) + remainder;
    // A 128-bit division is many times slower, above all on a GPU.
    const auto carry =
        sum >> 64 == 0 ? static_cast<uint64_t>(sum) / denominator : static_cast<uint64_t>(sum / denominator);
    Progression moved = *this;
    moved.whole += step_whole * steps + static_cast<int64_t>(carry);
    moved.remainder = static_cast<uint64_t>(sum) - carry * denominator;
    return moved;
  }

  // The same start, with a step of `steps` of these.
  [[nodiscard]] Progression every(int64_t steps) const {
    const Progression stride = Progression{0, 0, step_whole, step_remainder, denominator}.after(steps);
    return {whole, remainder, stride.whole, stride.remainder, denominator, drops_fraction};
  }
};

// Binary search: returns the index of the last knot <= `value` among `count` sorted knots, or −1 if none is.
template <class Knots, class Knot>
SIG_PORTABLE int64_t last_not_above(const Knots& knots, int64_t count, Knot value) {
  int64_t low = 0;
  while (count > 0) {
    const int64_t half = count / 2;
    const bool is_behind = knots[low + half] <= value;
    low += is_behind ? half + 1 : 0;
    count = is_behind ? count - half - 1 : half;
  }
  return low - 1;
}

// The same search, but fast when the result is at or just after `hint`, as it is for sorted queries.
template <class Knots, class Knot>
SIG_PORTABLE int64_t last_not_above(const Knots& knots, int64_t count, Knot value, int64_t hint) {
  if (hint >= 0 && knots[hint] <= value) {
    for (const int64_t end = hint + 8; hint < end; ++hint) {
      if (hint + 1 == count || knots[hint + 1] > value) return hint;
    }
  }
  return last_not_above(knots, count, value);
}

}  // namespace sig
