#pragma once

// The general path. A *curve* is one row or column with only the knots that it has values for. Its queries
// are worked out one by one, in double, from the knots and values near them. It serves whatever shared
// weights cannot: missing cells, and rows with their own knots.

#include <cmath>
#include <cstdint>

#include "kernels/plan/progression.h"
#include "kernels/plan/spline.h"

namespace sig {

// The most numbers in one value of a curve.
constexpr int kMostParts = 2;

// How one curve is interpolated.
struct Rule {
  Method method = Method::linear;
  Ends ends = Ends::natural;
  Outside outside = Outside::missing;
  int parts = 1;
};

template <class Knot>
struct Curve {
  const Knot* knots;      // Rising.
  const double* values;   // `parts` for each knot.
  const double* moments;  // Likewise, for a spline.
  int64_t count;
  Knot longest_step;  // A longer one is a gap, and each side is a signal of its own.

  // The step of interval k, in the sense of spline.h.
  SIG_PORTABLE double operator()(int64_t k) const {
    if (k < 0 || k + 1 >= count) return 0;
    const Knot step = knots[k + 1] - knots[k];
    return step > longest_step ? 0 : static_cast<double>(step);
  }
};

// Whether knot i is finite and above the one before it.
template <class Knot>
SIG_PORTABLE bool is_in_order(const Knot* knots, int64_t i) {
  return std::isfinite(static_cast<double>(knots[i])) && (i == 0 || knots[i - 1] < knots[i]);
}

struct Value {
  double part[kMostParts];
};

SIG_PORTABLE Value filled(double number) {
  Value value{};
  for (double& part : value.part) part = number;
  return value;
}

template <class Knot>
SIG_PORTABLE Value value_at(const Curve<Knot>& curve, const Rule& rule, int64_t k) {
  Value value{};
  for (int p = 0; p < rule.parts; ++p) value.part[p] = curve.values[k * rule.parts + p];
  return value;
}

// The value at fraction `t` of interval k.
template <class Knot>
SIG_PORTABLE Value interpolate(const Curve<Knot>& curve, const Rule& rule, int64_t k, double t) {
  Value value = value_at(curve, rule, k);
  const Value next = value_at(curve, rule, k + 1);
  for (int p = 0; p < rule.parts; ++p) value.part[p] += t * (next.part[p] - value.part[p]);
  if (rule.method == Method::spline) {
    const Bend bend = spline_bend(curve, k, t, rule.ends);
    const double* moments = curve.moments + (k + bend.shift) * rule.parts;
    for (int p = 0; p < rule.parts; ++p) {
      value.part[p] += bend.first * moments[p] + bend.second * moments[rule.parts + p];
    }
  }
  return value;
}

// The value at `query`, where k is the last knot not above it. Sets `is_outside` if it is beyond the knots.
template <class Knot>
SIG_PORTABLE Value evaluate(const Curve<Knot>& curve, const Rule& rule, int64_t k, Position<Knot> query,
                            bool& is_outside) {
  if (curve.count == 0) return filled(NAN);
  if (k >= 0 && query.past(curve.knots[k]) == 0) return value_at(curve, rule, k);
  if (k < 0 || k + 1 == curve.count) {
    is_outside = true;
    if (rule.outside == Outside::missing) return filled(NAN);
    if (rule.outside == Outside::zero) return filled(0);
    if (rule.outside == Outside::hold || curve.count == 1) return value_at(curve, rule, k < 0 ? 0 : k);
    k = k < 0 ? 0 : k - 1;
  }
  const double step = curve(k);
  return step == 0 ? filled(NAN) : interpolate(curve, rule, k, query.past(curve.knots[k]) / step);
}

}  // namespace sig
