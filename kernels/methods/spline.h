#pragma once

// The cubic spline as weights that depend on the knots alone.
//
// Each knot has one unknown, its *moment*: the second derivative times (left step + right step)² / 6. That
// scale gives a moment the unit of the values, so f32 holds it whatever the unit of the knots. Equations and
// queries weigh differences of values, so a constant is exact and a large offset costs no accuracy.
//
// `step(k)` is the distance from knot k to knot k + 1, and 0 at a gap or past an end.

#include <cstdint>

#include "kernels/base/portable.h"
#include "kernels/methods/method.h"

namespace sig {

// below·u[i−1] + u[i] + above·u[i+1] = left·(y[i] − y[i−1]) + right·(y[i+1] − y[i])
struct Equation {
  double below = 0;
  double above = 0;
  double left = 0;
  double right = 0;
};

// What the spline adds to the straight line in interval k: first·u[k + shift] + second·u[k + shift + 1].
struct Bend {
  int shift = 0;
  double first = 0;
  double second = 0;
};

// A stream solves the equations with only this many stages of cyclic reduction. A knot's influence at least
// halves from one knot to the next, so the truncation error is below the type's rounding error.
template <class T>
constexpr int kReductionStages = sizeof(T) == 4 ? 5 : 6;

// Knots nearer than this to an end have equations of their own.
constexpr int kEndKnots = 3;

// How many knots on each side of a query can affect its result, counting the ends of its own interval.
constexpr int spline_reach(int stages) { return (1 << stages) + kEndKnots; }

// How many rows on each side of a missing cell a backend may read to fill it in.
template <class T>
constexpr int kHoleReach = 1 << kReductionStages<T>;

// The equation of a knot far from the ends, from the two steps on either side.
SIG_PORTABLE Equation inner_equation(double far_left, double left, double right, double far_right) {
  const double half = (left + right) / 2;
  const double before = far_left + left;
  const double after = right + far_right;
  return {half * left / (before * before), half * right / (after * after), -half / left, half / right};
}

// The bend at fraction `t` of an interval far from the ends.
SIG_PORTABLE Bend inner_bend(double before, double step, double after, double t) {
  const double first = step / (before + step);
  const double second = step / (step + after);
  const double hump = t * (t - 1);
  return {0, hump * (2 - t) * (first * first), hump * (1 + t) * (second * second)};
}

// The weights of the moments k + shift and k + shift + 1 that give y″ / 6 at each end of interval k.
struct Curvature {
  int shift;
  double left[2];
  double right[2];
};

// Under not-a-knot one cubic covers the two intervals at an end. Its inner knot's moment then stands for the
// second derivative at the outer knot: the inner value follows by interpolation, which is stable for any
// steps, while the outer one would follow by extrapolation.
template <class Step>
SIG_PORTABLE Curvature curvature(const Step& step, int64_t k, Ends ends) {
  int shift = 0;
  double left = 0;  // Where the interval's knots lie between the two moments.
  double right = 1;
  if (ends == Ends::not_a_knot) {
    const bool is_first = step(k - 1) == 0;
    const bool is_last = step(k + 1) == 0;
    if (is_first && is_last) return {0, {0, 0}, {0, 0}};
    if ((is_first && step(k + 2) == 0) || (is_last && step(k - 2) == 0)) {
      shift = is_first ? 1 : 0;  // Three knots give a parabola.
      right = 0;
    } else {
      shift = static_cast<int>(is_first) - static_cast<int>(is_last);
      const int64_t m = k + shift;
      const double before = step(m - 2) == 0 ? step(m - 1) : 0;
      const double after = step(m + 2) == 0 ? step(m + 1) : 0;
      const double start = is_first ? 0 : before + (is_last ? step(m) : 0);
      left = start / (before + step(m) + after);
      right = (start + step(k)) / (before + step(m) + after);
    }
  }
  const int64_t m = k + shift;
  const double first = (step(m - 1) + step(m)) * (step(m - 1) + step(m));
  const double second = (step(m) + step(m + 1)) * (step(m) + step(m + 1));
  return {shift, {(1 - left) / first, left / second}, {(1 - right) / first, right / second}};
}

// The equation of any knot, including those near an end. It makes the slope continuous at the knot.
template <class Step>
SIG_PORTABLE Equation spline_equation(const Step& step, int64_t i, Ends ends) {
  const double left = step(i - 1);
  const double right = step(i);
  const bool is_end = left == 0 || right == 0;
  if (is_end && (ends != Ends::clamped || left == right)) return {};

  double below = 0;
  double centre = 0;
  double above = 0;
  const auto add = [&](bool starts_below, double first, double second) {
    (starts_below ? below : centre) += first;
    (starts_below ? centre : above) += second;
  };
  if (left != 0) {
    const Curvature c = curvature(step, i - 1, ends);
    add(c.shift == 0, left * (c.left[0] + 2 * c.right[0]), left * (c.left[1] + 2 * c.right[1]));
  }
  if (right != 0) {
    const Curvature c = curvature(step, i, ends);
    add(c.shift != 0, right * (2 * c.left[0] + c.right[0]), right * (2 * c.left[1] + c.right[1]));
  }
  return {below / centre, above / centre, left == 0 ? 0 : -1 / (left * centre),
          right == 0 ? 0 : 1 / (right * centre)};
}

// The bend at fraction `t` of any interval. Outside 0 to 1 it continues the interval's cubic.
template <class Step>
SIG_PORTABLE Bend spline_bend(const Step& step, int64_t k, double t, Ends ends) {
  const Curvature c = curvature(step, k, ends);
  const double hump = t * (t - 1) * step(k) * step(k);
  return {c.shift, hump * ((2 - t) * c.left[0] + (1 + t) * c.right[0]),
          hump * ((2 - t) * c.left[1] + (1 + t) * c.right[1])};
}

// One stage of cyclic reduction for one knot, given the couplings of the knots `2^stage` away on both sides:
// its right-hand side becomes own·d[i] + from_below·d[i − 2^stage] + from_above·d[i + 2^stage].
struct Reduction {
  double own;
  double from_below;
  double from_above;
  double below;  // The couplings that remain, to the knots twice as far.
  double above;
};

SIG_PORTABLE Reduction reduce(double below, double above, double lower_below, double lower_above,
                              double upper_below, double upper_above) {
  const double own = 1 / (1 - below * lower_above - above * upper_below);
  const double from_below = -below * own;
  const double from_above = -above * own;
  return {own, from_below, from_above, from_below * lower_below, from_above * upper_above};
}

}  // namespace sig
