#pragma once

#include <cfloat>
#include <cstddef>
#include <type_traits>

#include "kernels/methods/area.h"
#include "kernels/methods/interpolate.h"
#include "kernels/methods/smooth.h"

namespace sig {

// Holds any 64-bit integer, signed or not, and any difference of two.
using LongKnot = __int128_t;
// The least int64 is a missing point, as NumPy's NaT is.
constexpr int64_t kMissingInteger = INT64_MIN;

enum class PointType : uint8_t { f32, f64, i64, u64 };

constexpr bool is_float(PointType type) { return type <= PointType::f64; }
constexpr size_t size_of(PointType type) { return type == PointType::f32 ? 4 : 8; }

// The knots or the grid points of each row.
struct RowPoints {
  const void* data = nullptr;
  PointType type = PointType::f64;
  int64_t pitch = 0;  // Numbers from one row to the next. 0 if the rows share their points.
  int stride = 1;

  template <class Number>
  [[nodiscard]] SIG_PORTABLE const Number* at(int64_t row, int64_t i = 0) const {
    return static_cast<const Number*>(data) + row * pitch + i * stride;
  }

  // Each returns false if point i is missing.
  SIG_PORTABLE bool read(int64_t row, int64_t i, Position<double>& point) const {
    if (is_float(type)) {
      point.whole = type == PointType::f64 ? *at<double>(row, i) : *at<float>(row, i);
      return !std::isnan(point.whole);
    }
    point.whole = static_cast<double>(integer(row, i));
    return integer(row, i) != kMissingInteger;
  }
  SIG_PORTABLE bool read(int64_t row, int64_t i, Position<LongKnot>& point) const {
    if (!is_float(type)) return (point.whole = integer(row, i)) != kMissingInteger;
    Position<double> number{};
    if (!read(row, i, number)) return false;
    const double whole = std::floor(std::fmin(std::fmax(number.whole, -0x1p100), 0x1p100));
    point = {static_cast<LongKnot>(whole), number.whole - whole};
    return true;
  }

 private:
  [[nodiscard]] SIG_PORTABLE LongKnot integer(int64_t row, int64_t i) const {
    return type == PointType::i64 ? LongKnot{*at<int64_t>(row, i)} : LongKnot{*at<uint64_t>(row, i)};
  }
};

// A regrid job in the memory of its backend. For the general path (curve.h), each row is one curve. Only that
// path takes LongKnot, for integer knots.
template <class T, class KnotType = double>
struct RowsView {
  using Knot = KnotType;
  using Sample = T;

  const T* input;
  T* output;
  int64_t curves;
  int64_t knots;
  int64_t queries;
  const double* shared_knots;  // RegridPlan::knots(), or null if it has none.
  const double* grid;          // RegridPlan::queries(), or the job's extents.
  Rule row_rule;
  bool has_fast_path;
  bool is_inline;  // Whether each row of the input begins with its knots.
  RowPoints row_knots;
  RowPoints row_grid;
  bool has_own_grid = false;  // Whether the grid comes with the job, and not from the plan.

  [[nodiscard]] SIG_PORTABLE int most_parts() const { return row_rule.parts; }
  [[nodiscard]] bool has_spline() const { return row_rule.method == Method::spline; }
  [[nodiscard]] SIG_PORTABLE Rule rule(int64_t /*row*/) const { return row_rule; }
  [[nodiscard]] SIG_PORTABLE Knot longest_step(int64_t /*row*/) const {
    return static_cast<Knot>(kIsLong ? 0x1p100 : DBL_MAX);
  }
  // Regrid never waits for later knots, so it can afford the f64 number of stages for every type.
  static constexpr int kStages = kReductionStages<double>;

  // Whether the general path must compute the row. `flags` marks the rows that the fast path could not do.
  [[nodiscard]] SIG_PORTABLE bool is_wanted(int64_t row, const uint8_t* flags) const {
    return !has_fast_path || flags[row] != 0;
  }

  [[nodiscard]] SIG_PORTABLE const T* values_of(int64_t row) const {
    return input + (is_inline ? 2 * row + 1 : row) * knots * row_rule.parts;
  }

  [[nodiscard]] SIG_PORTABLE bool is_falling(int64_t row) const {
    if (shared_knots != nullptr) return shared_knots[0] > shared_knots[knots - 1];
    Knot first{};
    bool has_first = false;
    for (int64_t i = 0; i < knots; ++i) {
      Knot next{};
      Value value{};
      if (!read(row, i, next, value)) continue;
      if (has_first) return next < first;
      first = next;
      has_first = true;
    }
    return false;
  }

  // Reads cell i of the row. Returns false if its knot or any part of its value is missing.
  SIG_PORTABLE bool read(int64_t row, int64_t i, Knot& at, Value& value) const {
    Position<Knot> knot{};
    bool is_whole = row_knots.read(row, i, knot);
    at = knot.whole;
    const T* cell = values_of(row) + i * row_rule.parts;
    for (int p = 0; p < row_rule.parts; ++p) {
      value.part[p] = cell[p];
      is_whole = is_whole && !std::isnan(cell[p]);
    }
    return is_whole;
  }

  // Computes query j of the row and writes the result. `k` is a search hint, and is updated.
  SIG_PORTABLE Answer evaluate(const Curve<Knot>& curve, int64_t row, int64_t j, int64_t& k) const {
    const Answer answer = answer_of(curve, row, j, k);
    for (int p = 0; p < row_rule.parts; ++p) {
      output[(row * queries + j) * row_rule.parts + p] = static_cast<T>(answer.value.part[p]);
    }
    return answer;
  }

 private:
  static constexpr bool kIsLong = std::is_same_v<Knot, LongKnot>;

  SIG_PORTABLE Answer answer_of(const Curve<Knot>& curve, int64_t row, int64_t j, int64_t& k) const {
    Position<Knot> at{};
    if (!row_grid.read(row, j, at)) return {filled(NAN)};
    const int64_t extent = 2 * (row * row_grid.pitch + j);
    if (row_rule.method == Method::area) {
      const Knot origin = kIsLong && !is_float(row_grid.type) ? at.whole : 0;
      return answer_over(curve, grid[extent], grid[extent + 1], origin);
    }
    k = last_not_above(curve.knots, curve.count, at.whole, k);
    if (kIsLong && is_in<Family::pick>(row_rule.method) && k >= 0 && k + 1 < curve.count) {
      // Distances past 2^53 would be rounded in answer_at().
      const Knot lead = (curve.knots[k + 1] - at.whole) - (at.whole - curve.knots[k]);
      const bool takes_next =
          row_rule.method == Method::nearest && 2 * at.fraction > static_cast<double>(lead);
      return {curve.value(takes_next ? k + 1 : k), false, curve(k)};
    }
    const double reach = row_rule.method == Method::smooth ? reach_within(curve, at, grid[extent + 1]) : 0;
    return reach > 0 ? Answer{smoothed(curve, k, at, reach), false, reach} : answer_at(curve, k, at);
  }
};

}  // namespace sig
