#pragma once

#include "kernels/methods/rotation.h"
#include "kernels/methods/spline.h"
#include "kernels/times/progression.h"

// The interpolating methods on a curve.
namespace sig {

SIG_PORTABLE int sign_of(double x) { return static_cast<int>(x > 0) - static_cast<int>(x < 0); }

// The slope of the straight line through interval k.
template <class Knot>
SIG_PORTABLE double secant_of(const Curve<Knot>& curve, int64_t k) {
  return (curve.values[k + 1] - curve.values[k]) / curve(k);
}

// The slope at knot i that keeps the curve monotonic between knots (Fritsch and Butland, with Moler's ends).
template <class Knot>
SIG_PORTABLE double pchip_slope(const Curve<Knot>& curve, int64_t i) {
  const auto secant = [&](int64_t k) { return secant_of(curve, k); };
  if (curve(i - 1) != 0 && curve(i) != 0) {
    if (sign_of(secant(i - 1)) * sign_of(secant(i)) <= 0) return 0;
    const double left = 2 * curve(i) + curve(i - 1);
    const double right = curve(i) + 2 * curve(i - 1);
    return (left + right) / (left / secant(i - 1) + right / secant(i));
  }
  const int64_t outer = curve(i) != 0 ? i : i - 1;
  const int64_t inner = curve(i) != 0 ? i + 1 : i - 2;
  if (curve(inner) == 0) return secant(outer);
  const double slope =
      secant(outer) + (secant(outer) - secant(inner)) * curve(outer) / (curve(outer) + curve(inner));
  if (sign_of(slope) != sign_of(secant(outer))) return 0;
  const bool overshoots =
      sign_of(secant(outer)) != sign_of(secant(inner)) && std::abs(slope) > 3 * std::abs(secant(outer));
  return overshoots ? 3 * secant(outer) : slope;
}

// The modified Akima slope at knot i: a weighted mean of the secants b and c on either side, in which the
// straighter and flatter side counts more. Past an end or a gap, the secants a to d are extrapolated.
template <class Knot>
SIG_PORTABLE double makima_slope(const Curve<Knot>& curve, int64_t i) {
  const bool has_b = curve(i - 1) != 0;
  const bool has_c = curve(i) != 0;
  const bool has_a = has_b && curve(i - 2) != 0;
  const bool has_d = has_c && curve(i + 1) != 0;
  if (!has_b && !has_d) return secant_of(curve, i);
  if (!has_c && !has_a) return secant_of(curve, i - 1);
  const double b = has_b ? secant_of(curve, i - 1) : 2 * secant_of(curve, i) - secant_of(curve, i + 1);
  const double c = has_c ? secant_of(curve, i) : 2 * b - secant_of(curve, i - 2);
  const double a = has_a ? secant_of(curve, i - 2) : 2 * b - c;
  const double d = has_d ? secant_of(curve, i + 1) : 2 * c - b;
  const double b_weight = std::abs(d - c) + std::abs(d + c) / 2;
  const double c_weight = std::abs(b - a) + std::abs(b + a) / 2;
  return b_weight + c_weight == 0 ? 0 : b + (c - b) * (c_weight / (b_weight + c_weight));
}

// The slope at knot i, for a method of Family::hermite.
template <class Knot>
SIG_PORTABLE double hermite_slope(const Curve<Knot>& curve, int64_t i) {
  return curve.rule.method == Method::makima ? makima_slope(curve, i) : pchip_slope(curve, i);
}

// Evaluates the piece for interval k at the distance `past` after knot k.
template <class Knot>
SIG_PORTABLE Value interpolate(const Curve<Knot>& curve, int64_t k, double past) {
  const Rule& rule = curve.rule;
  const double step = curve(k);
  const double t = past / step;
  Value value = curve.value(k);
  const Value next = curve.value(k + 1);
  if (rule.method == Method::previous) return past < step ? value : next;
  if (rule.method == Method::nearest) return 2 * past <= step ? value : next;
  if (rule.method == Method::slerp) return slerp(value, next, t);
  if (is_angle(rule.method))
    return filled(value.part[0] + t * turn_between(value.part[0], next.part[0], rule.method));

  const double rise = next.part[0] - value.part[0];
  for (int p = 0; p < rule.parts; ++p) {
    const double difference = next.part[p] - value.part[p];
    value.part[p] = std::isfinite(difference) ? value.part[p] + t * difference
                                              : (1 - t) * value.part[p] + t * next.part[p];
  }
  if (is_in<Family::hermite>(rule.method)) {
    value.part[0] +=
        t * (1 - t) *
        ((1 - t) * (step * hermite_slope(curve, k) - rise) - t * (step * hermite_slope(curve, k + 1) - rise));
  } else if (rule.method == Method::spline) {
    const Bend bend = spline_bend(curve, k, t, rule.ends);
    const double* moments = curve.moments + (k + bend.shift) * rule.parts;
    for (int p = 0; p < rule.parts; ++p) {
      value.part[p] += bend.first * moments[p] + bend.second * moments[rule.parts + p];
    }
  }
  return value;
}

// Evaluates the curve at `query`. k is the last knot at or before the query, or −1 if there is none.
template <class Knot>
SIG_PORTABLE Answer answer_at(const Curve<Knot>& curve, int64_t k, Position<Knot> query) {
  if (curve.count == 0) return {filled(NAN)};
  if (k >= 0 && query.past(curve.knots[k]) == 0) return {curve.value(k)};
  const bool is_outside = k < 0 || k + 1 == curve.count;
  if (is_outside) {
    const Outside outside = curve.rule.outside;
    if (outside == Outside::missing || outside == Outside::zero)
      return {filled(outside == Outside::zero ? 0 : NAN), true};
    if (outside == Outside::hold || curve.count == 1) return {curve.value(k < 0 ? 0 : k), true};
    k = k < 0 ? 0 : k - 1;
  }
  if (curve(k) == 0) return {filled(NAN), true};
  return {interpolate(curve, k, query.past(curve.knots[k])), is_outside, curve(k)};
}

}  // namespace sig
