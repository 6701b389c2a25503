#include "kernels/times/clock.h"

#include <algorithm>

namespace sig {
namespace {

// Saturates, so that a value beyond 64 bits still compares correctly with those that fit.
int64_t fitted(Int128 value) {
  return static_cast<int64_t>(std::clamp<Int128>(value, -INT64_MAX, INT64_MAX));
}

}  // namespace

Clock::Clock(const Rational& start, const Rational& step, bool rounds) : rounds_(rounds) {
  const Rational first = rounds ? start + Rational(1, 2) : start;
  denominator_ = to_int64((Rational(first.den(), step.den()).den() * Rational(first.den())).num());
  start_ = (first * denominator_).num();
  step_ = (step * denominator_).num();
}

int64_t Clock::first_from(Int128 knot) const {
  return fitted(-floor_divide(start_ - knot * denominator_, step_));
}

int64_t Clock::first_after(Int128 knot) const {
  return rounds_ ? first_from(knot + 1) : fitted(floor_divide(knot * denominator_ - start_, step_) + 1);
}

Progression Clock::from(int64_t row) const {
  const Int128 position = start_ + row * step_;
  const Int128 whole = floor_divide(position, denominator_);
  return {fitted(whole),
          static_cast<uint64_t>(position - whole * denominator_),
          fitted(step_ / denominator_),
          static_cast<uint64_t>(step_ % denominator_),
          static_cast<uint64_t>(denominator_),
          rounds_};
}

}  // namespace sig
