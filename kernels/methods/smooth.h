// The method `smooth`: the mean of the linear interpolant under a triangle.
#pragma once

#include "kernels/methods/curve.h"
#include "kernels/times/progression.h"

namespace sig {

// The integral of the triangle 1 − |x| / reach, times a line, over [from, to]. Both are on one side of 0.
SIG_PORTABLE double under_triangle(double from, double to, double at_from, double at_to, double reach) {
  const double first = 1 - std::abs(from) / reach;
  const double second = 1 - std::abs(to) / reach;
  return (to - from) / 6 * (at_from * (2 * first + second) + at_to * (first + 2 * second));
}

// The same for the line from (left, start) to (right, end), as far as it lies under the triangle.
SIG_PORTABLE double interval_under_triangle(double left, double right, double start, double end,
                                            double reach) {
  const auto line = [&](double x) {
    return x == left ? start : (x == right ? end : start + (end - start) * ((x - left) / (right - left)));
  };
  const double from = std::fmax(left, -reach);
  const double to = std::fmin(right, reach);
  const double middle = from > 0 ? from : std::fmin(to, 0.0);
  return (from < middle ? under_triangle(from, middle, line(from), line(middle), reach) : 0) +
         (middle < to ? under_triangle(middle, to, line(middle), line(to), reach) : 0);
}

// Returns the mean under a triangle that reaches `reach` each way from `at`. That must be above zero, and
// the triangle must lie within the knots. k is the last knot at or before `at`.
template <class Knot>
SIG_PORTABLE Value smoothed(const Curve<Knot>& curve, int64_t k, Position<Knot> at, double reach) {
  while (k > 0 && at.past(curve.knots[k]) < reach) --k;
  const int parts = curve.rule.parts;
  Value result{};
  for (int p = 0; p < parts; ++p) {
    // Differences from one value, and the clamp below, keep a constant exact.
    const double* y = curve.values + p;
    const double base = std::isfinite(y[k * parts]) ? y[k * parts] : 0;
    double least = y[k * parts];
    double most = least;
    double sum = 0;
    for (int64_t i = k; i + 1 < curve.count && -at.past(curve.knots[i]) < reach; ++i) {
      const double next = y[(i + 1) * parts];
      sum += interval_under_triangle(-at.past(curve.knots[i]), -at.past(curve.knots[i + 1]),
                                     y[i * parts] - base, next - base, reach);
      least = std::fmin(least, next);
      most = std::fmax(most, next);
    }
    const double mean = base + sum / reach;
    result.part[p] = mean < least ? least : (mean > most ? most : mean);
  }
  return result;
}

// The reach of the triangle at `at`, narrowed so that it ends within the knots. Not positive outside them.
template <class Knot>
SIG_PORTABLE double reach_within(const Curve<Knot>& curve, Position<Knot> at, double reach) {
  if (curve.count == 0) return 0;
  return std::fmin(reach, std::fmin(at.past(curve.knots[0]), -at.past(curve.knots[curve.count - 1])));
}

}  // namespace sig
