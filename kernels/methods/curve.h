#pragma once

// The general path. A *knot* is the position of an input sample, and a *query* that of an output. A *curve*
// is one row or column without its missing cells. The general path computes queries one by one, in double. It
// handles what the fast path's shared weights cannot: missing cells, rows with their own knots, and methods
// whose weights depend on the values.

#include <cmath>
#include <cstdint>

#include "kernels/methods/method.h"

namespace sig {

// The most real numbers in one value of a curve: four, for a quaternion.
constexpr int kMostParts = 4;

// How one curve is interpolated.
struct Rule {
  Method method = Method::linear;
  Ends ends = Ends::natural;
  Outside outside = Outside::missing;
  int parts = 1;
};

struct Value {
  double part[kMostParts];
};

SIG_PORTABLE Value filled(double number) { return {{number, number, number, number}}; }

template <class Knot>
struct Curve {
  const Knot* knots;      // Rising.
  const double* values;   // `rule.parts` for each knot.
  const double* moments;  // Likewise, for a spline.
  int64_t count;
  Knot longest_step;  // A longer step is a gap, and each side of it is a separate signal.
  Rule rule;

  // Returns the length of interval k, or 0 at a gap or past an end: step(k) of spline.h.
  SIG_PORTABLE double operator()(int64_t k) const {
    if (k < 0 || k + 1 >= count) return 0;
    const Knot step = knots[k + 1] - knots[k];
    return step > longest_step ? 0 : static_cast<double>(step);
  }

  [[nodiscard]] SIG_PORTABLE Value value(int64_t k) const {
    Value result{};
    for (int p = 0; p < rule.parts; ++p) result.part[p] = values[k * rule.parts + p];
    return result;
  }
};

// Whether knot i is finite and above the one before it.
template <class Knot>
SIG_PORTABLE bool is_in_order(const Knot* knots, int64_t i) {
  return std::isfinite(static_cast<double>(knots[i])) && (i == 0 || knots[i - 1] < knots[i]);
}

// A query's result, and the facts about it that go into JobStats.
struct Answer {
  Value value;
  bool is_outside = false;  // Beyond the curve's knots, or in a gap between them.
  double step = 0;          // The length of the interval that the query was interpolated in.

  // Whether interpolation gave NaN or, for a cubic, anything not finite as a T. A line may be infinite.
  template <class T>
  [[nodiscard]] SIG_PORTABLE bool is_spoiled(const Rule& rule) const {
    const bool bends = is_cubic(rule.method);
    bool found = false;
    for (int p = 0; p < rule.parts; ++p) {
      found = found || (bends ? !std::isfinite(static_cast<T>(value.part[p])) : std::isnan(value.part[p]));
    }
    return step > 0 && found;
  }
};

}  // namespace sig
