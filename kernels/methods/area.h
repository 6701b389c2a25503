#pragma once

#include "kernels/methods/curve.h"
#include "kernels/times/progression.h"

// The method `area`: the mean over an output cell. Each input value is constant over its own cell, whose
// edges lie midway between knots.
namespace sig {

// The edges of the cells around rising points, measured from `origin`. An end cell is symmetric about its
// point.
template <class Point>
struct CellEdges {
  const Point* points;
  int64_t count;
  Point origin = 0;

  // The edge before point i, from 0 to count.
  SIG_PORTABLE double operator[](int64_t i) const {
    const auto at = [this](int64_t k) { return static_cast<double>(points[k] - origin); };
    const auto half_step = [this](int64_t k) { return static_cast<double>(points[k + 1] - points[k]) / 2; };
    if (count == 1) return at(0);
    if (i == 0) return at(0) - half_step(0);
    return at(i - 1) + half_step(i == count ? i - 2 : i - 1);
  }

  // Whether any part of [low, high] lies outside all cells, by more than rounding error.
  [[nodiscard]] SIG_PORTABLE bool miss(double low, double high) const {
    const double slack = 1e-9 * (high - low);
    return low < (*this)[0] - slack || high > (*this)[count] + slack;
  }

  // Returns the overlap of [low, high] with cell k, negative if none. Unless `stop`, end cells are unbounded.
  [[nodiscard]] SIG_PORTABLE double overlap(int64_t k, double low, double high, bool stop) const {
    const double from = k == 0 && !stop ? low : std::fmax(low, (*this)[k]);
    return (k + 1 == count && !stop ? high : std::fmin(high, (*this)[k + 1])) - from;
  }
};

// Returns the curve's mean over origin + [low, high]. `rule.outside` applies to any part that no cell covers.
template <class Knot>
SIG_PORTABLE Answer answer_over(const Curve<Knot>& curve, double low, double high, Knot origin = 0) {
  if (curve.count == 0) return {filled(NAN)};
  const CellEdges<Knot> edges{curve.knots, curve.count, origin};
  const bool is_outside = edges.miss(low, high);
  if (is_outside && curve.rule.outside == Outside::missing) return {filled(NAN), true};
  const bool stops = is_outside && curve.rule.outside == Outside::zero;

  // Differences from the first value keep a constant exact.
  const int64_t found = last_not_above(edges, curve.count, low);
  const int64_t first = found < 0 ? 0 : found;
  const bool has_base = !stops && std::isfinite(curve.value(first).part[0] + curve.value(first).part[1]);
  const Value base = !has_base ? filled(0) : curve.value(first);
  Value sum{};
  for (int64_t k = first; k < curve.count && (k == first || edges[k] < high); ++k) {
    const double length = edges.overlap(k, low, high, stops);
    for (int p = 0; p < curve.rule.parts && length > 0; ++p)
      sum.part[p] += length * (curve.values[k * curve.rule.parts + p] - base.part[p]);
  }
  for (int p = 0; p < curve.rule.parts; ++p) sum.part[p] = base.part[p] + sum.part[p] / (high - low);
  return {sum, is_outside, high - low};
}

}  // namespace sig
