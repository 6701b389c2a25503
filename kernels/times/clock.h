#pragma once

#include "kernels/base/rational.h"
#include "kernels/times/progression.h"

namespace sig {

// Maps evenly spaced output rows to exact positions among the input's knots: row n is at start + n·step.
class Clock {
 public:
  Clock() = default;
  // With `rounds`, each position is rounded to a whole knot unit, halves up.
  Clock(const Rational& start, const Rational& step, bool rounds);

  // Return the first row at or after `knot`, and the first row strictly after `knot`.
  [[nodiscard]] int64_t first_from(Int128 knot) const;
  [[nodiscard]] int64_t first_after(Int128 knot) const;

  // The positions from `row` on.
  [[nodiscard]] Progression from(int64_t row) const;

 private:
  Int128 start_ = 0;  // This and step_ are numerators over denominator_.
  Int128 step_ = 1;
  int64_t denominator_ = 1;
  bool rounds_ = false;
};

}  // namespace sig
