#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "kernels/base/sample_type.h"
#include "kernels/plan/rows_view.h"

namespace sig {

// The linear weights of one query: y[knot] + t·(y[knot + 1] − y[knot]). Past the last knot, y repeats.
template <class T>
struct Tap {
  int32_t knot;  // Or kZeroTap or kMissingTap, for a query outside the knots.
  T t;
};
constexpr int32_t kZeroTap = -1;
constexpr int32_t kMissingTap = -2;

// What a spline adds to a Tap: first·u[moment] + second·u[moment + 1], for the moments u of spline.h.
template <class T>
struct BendTap {
  int32_t moment;
  T first;
  T second;
};

// The spline's equations, factored for two sweeps:
//   z[i] = left·(y[i] − y[i−1]) + right·(y[i+1] − y[i]) + forward·z[i−1],   u[i] = z[i] + backward·u[i+1].
template <class T>
struct alignas(16) Sweep {
  T left;
  T right;
  T forward;
  T backward;
};

template <class T>
struct RegridWeights {
  std::vector<Tap<T>> taps;
  std::vector<BendTap<T>> bends;  // `bends` and `sweeps` are empty unless the method is a spline.
  std::vector<Sweep<T>> sweeps;
};

// A range of taps and the range of knots that they need. Sweeps start from zero at the tile's edges.
struct Tile {
  int32_t first_knot;
  int32_t knots;
  int32_t first_tap;
  int32_t taps;
};

// Every backend can hold this many knots of a row in its fastest memory.
constexpr int kTileKnots = 1152;

inline bool is_missing_point(double point) { return std::isnan(point); }
inline bool is_missing_point(LongKnot point) { return point == kMissingInteger; }

// Whether the method looks at a stretch around each grid point, and so needs find_extents().
inline bool has_extents(Method method) { return method == Method::area || method == Method::smooth; }

// Appends two numbers for each point of a grid: for `area` both edges of its cell, and for `smooth` the point
// and the distance to its nearest neighbour. Integer points count from themselves. Missing points are left
// out of the others' extents.
template <class Point>
void find_extents(Method method, std::span<const Point> grid, std::vector<double>& extents);

// Everything about a regrid that does not depend on the values. All rows share it.
class RegridPlan {
 public:
  // `knots` must be strictly monotonic. If empty, each job brings `own_knots` knots for a row: in a table, or
  // else at the start of the row. If `grid` is empty, each job brings `own_queries` points in a table.
  RegridPlan(Scalar scalar, Rule rule, std::vector<double> knots, int64_t own_knots, std::vector<double> grid,
             int64_t own_queries = 0);

  [[nodiscard]] const Rule& rule() const { return rule_; }
  [[nodiscard]] int64_t knot_count() const { return knot_count_; }
  [[nodiscard]] int64_t query_count() const { return query_count_; }
  // Whether the plan has both the knots and the grid.
  [[nodiscard]] bool is_whole() const { return !knots_.empty() && !grid_.empty(); }
  [[nodiscard]] const std::vector<double>& knots() const { return knots_; }
  [[nodiscard]] const std::vector<double>& grid() const { return grid_; }

  // The array for RowsView::grid: the grid points, or their extents if the method has them.
  [[nodiscard]] const std::vector<double>& queries() const { return edges_.empty() ? grid_ : edges_; }

  // Whether weights<T>() exists, which needs is_whole() and the method `linear` or `spline`.
  [[nodiscard]] bool has_weights() const { return !std::holds_alternative<std::monostate>(weights_); }
  template <class T>
  [[nodiscard]] const RegridWeights<T>& weights() const {
    return std::get<RegridWeights<T>>(weights_);
  }

  // The output column of each tap. Empty if the taps are in the grid's order.
  [[nodiscard]] const std::vector<int32_t>& order() const { return order_; }
  // Knots more than this many places from a query change its result by less than rounding error.
  [[nodiscard]] int halo() const { return halo_; }

  // Cuts the taps into tiles of at most kTileKnots knots.
  [[nodiscard]] std::vector<Tile> tiles(int most_taps) const;

  // `knots` and `grid` are the backend's copies of knots() and queries().
  template <class Knot = double, class T>
  RowsView<T, Knot> view(const T* input, T* output, int64_t rows, const double* knots,
                         const double* grid) const {
    const RowPoints in_rows{input, sizeof(T) == 4 ? PointType::f32 : PointType::f64,
                            2 * knot_count_ * rule_.parts, rule_.parts};
    return {.input = input,
            .output = output,
            .curves = rows,
            .knots = knot_count_,
            .queries = query_count_,
            .shared_knots = knots_.empty() ? nullptr : knots,
            .grid = grid,
            .row_rule = rule_,
            .has_fast_path = has_weights(),
            .is_inline = knots_.empty(),
            .row_knots = knots_.empty() ? in_rows : RowPoints{knots},
            .row_grid = {grid, PointType::f64, 0, edges_.empty() ? 1 : 2}};
  }

 private:
  template <class T>
  RegridWeights<T> make_weights();

  Rule rule_;
  int64_t knot_count_;
  int64_t query_count_;
  std::vector<double> knots_;
  std::vector<double> grid_;
  std::vector<double> edges_;
  std::variant<std::monostate, RegridWeights<float>, RegridWeights<double>> weights_;
  std::vector<int32_t> order_;
  int halo_ = 0;
};

}  // namespace sig
