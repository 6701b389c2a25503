#pragma once

#include <cfloat>

#include "kernels/methods/area.h"
#include "kernels/methods/interpolate.h"
#include "kernels/methods/smooth.h"

namespace sig {

// A regrid job in the memory of its backend. For the general path (curve.h), each row is one curve.
template <class T>
struct RowsView {
  using Knot = double;
  using Sample = T;

  const T* input;
  T* output;
  int64_t curves;
  int64_t knots;
  int64_t queries;
  const double* shared_knots;  // Null if each row begins with its own knots.
  const double* grid;          // See RegridPlan::queries().
  Rule row_rule;
  bool has_fast_path;

  [[nodiscard]] SIG_PORTABLE int most_parts() const { return row_rule.parts; }
  [[nodiscard]] bool has_spline() const { return row_rule.method == Method::spline; }
  [[nodiscard]] SIG_PORTABLE Rule rule(int64_t /*row*/) const { return row_rule; }
  [[nodiscard]] SIG_PORTABLE Knot longest_step(int64_t /*row*/) const { return DBL_MAX; }
  // Regrid never waits for later knots, so it can afford the f64 number of stages for every type.
  static constexpr int kStages = kReductionStages<double>;

  // Whether the general path must compute the row. `flags` marks the rows that the fast path could not do.
  [[nodiscard]] SIG_PORTABLE bool is_wanted(int64_t row, const uint8_t* flags) const {
    return !has_fast_path || flags[row] != 0;
  }

  [[nodiscard]] SIG_PORTABLE Knot knot(int64_t row, int64_t i) const {
    return shared_knots != nullptr ? shared_knots[i] : input[(row * 2 * knots + i) * row_rule.parts];
  }

  [[nodiscard]] SIG_PORTABLE bool is_falling(int64_t row) const {
    double first = NAN;
    for (int64_t i = 0; i < knots; ++i) {
      const double next = knot(row, i);
      if (!std::isnan(first) && !std::isnan(next)) return next < first;
      if (std::isnan(first)) first = next;
    }
    return false;
  }

  // Reads cell i of the row. Returns false if its knot or any part of its value is NaN.
  SIG_PORTABLE bool read(int64_t row, int64_t i, Knot& at, Value& value) const {
    at = knot(row, i);
    const T* cell = input + ((shared_knots != nullptr ? row : 2 * row + 1) * knots + i) * row_rule.parts;
    bool is_whole = !std::isnan(at);
    for (int p = 0; p < row_rule.parts; ++p) {
      value.part[p] = cell[p];
      is_whole = is_whole && !std::isnan(cell[p]);
    }
    return is_whole;
  }

  SIG_PORTABLE Answer answer_of(const Curve<Knot>& curve, int64_t j, int64_t& k) const {
    if (row_rule.method == Method::area) return answer_over(curve, grid[2 * j], grid[2 * j + 1]);
    const bool is_smooth = row_rule.method == Method::smooth;
    const Position<Knot> at{grid[is_smooth ? 2 * j : j]};
    k = last_not_above(curve.knots, curve.count, at.whole, k);
    const double reach = is_smooth ? reach_within(curve, at, grid[2 * j + 1]) : 0;
    return reach > 0 ? Answer{smoothed(curve, k, at, reach), false, reach} : answer_at(curve, k, at);
  }

  // Computes query j of the row and writes the result. `k` is a search hint, and is updated.
  SIG_PORTABLE Answer evaluate(const Curve<Knot>& curve, int64_t row, int64_t j, int64_t& k) const {
    const Answer answer = answer_of(curve, j, k);
    for (int p = 0; p < row_rule.parts; ++p) {
      output[(row * queries + j) * row_rule.parts + p] = static_cast<T>(answer.value.part[p]);
    }
    return answer;
  }
};

}  // namespace sig
