#include "kernels/plan/regrid_plan.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "kernels/base/error.h"

namespace sig {
namespace {

// Enough for steps that differ by any factor that a double can tell apart.
constexpr int kMostHalo = 256;

// Negates falling knots so that they rise. Mirroring changes neither a line nor a spline.
struct RisingKnots {
  const std::vector<double>& knots;
  double sign;

  double operator[](int64_t i) const { return sign * knots[i]; }
  double operator()(int64_t k) const { return k < 0 || k + 1 >= count() ? 0 : (*this)[k + 1] - (*this)[k]; }
  [[nodiscard]] int64_t count() const { return std::ssize(knots); }
  [[nodiscard]] bool is_inner(int64_t i) const { return i >= kEndKnots && i + kEndKnots < count(); }
};

Tap<double> locate(const RisingKnots& x, double query, Outside outside, int64_t& hint) {
  const int64_t last = x.count() - 1;
  int64_t k = hint = last_not_above(x, x.count(), query, hint);
  if (k >= 0 && x[k] == query) return {static_cast<int32_t>(k), 0};
  if (k < 0 || k == last) {
    if (outside == Outside::missing) return {kMissingTap, 0};
    if (outside == Outside::zero) return {kZeroTap, 0};
    if (outside == Outside::hold || last == 0) return {static_cast<int32_t>(std::max<int64_t>(k, 0)), 0};
    k = std::clamp<int64_t>(k, 0, last - 1);
  }
  return {static_cast<int32_t>(k), (query - x[k]) / x(k)};
}

template <class T>
BendTap<T> bend_of(const RisingKnots& x, Tap<double> tap, Ends ends) {
  const int32_t k = tap.knot;
  if (tap.t == 0) return {std::max(k, 0), 0, 0};
  const Bend bend =
      x.is_inner(k) ? inner_bend(x(k - 1), x(k), x(k + 1), tap.t) : spline_bend(x, k, tap.t, ends);
  return {k + bend.shift, static_cast<T>(bend.first), static_cast<T>(bend.second)};
}

template <class T>
std::vector<Sweep<T>> factor(const RisingKnots& x, Ends ends) {
  std::vector<Sweep<T>> sweeps(x.count());
  double backward = 0;
  for (int64_t i = 0; i < x.count(); ++i) {
    const Equation e =
        x.is_inner(i) ? inner_equation(x(i - 2), x(i - 1), x(i), x(i + 1)) : spline_equation(x, i, ends);
    const double pivot = 1 / (1 + e.below * backward);
    backward = -e.above * pivot;
    sweeps[i] = {static_cast<T>(e.left * pivot), static_cast<T>(e.right * pivot),
                 static_cast<T>(-e.below * pivot), static_cast<T>(backward)};
  }
  return sweeps;
}

// Returns how many knots a sweep must pass before its starting value falls below rounding error. A moment is
// at most a few times the largest value times the squared ratio of the longest step to the shortest.
template <class T>
int find_halo(const RisingKnots& x, const std::vector<Sweep<T>>& sweeps) {
  double shortest = DBL_MAX;
  double longest = 0;
  for (int64_t k = 0; k + 1 < x.count(); ++k) {
    shortest = std::min(shortest, x(k));
    longest = std::max(longest, x(k));
  }
  const double ratio = shortest / longest;
  const double negligible = std::numeric_limits<T>::epsilon() / 32 * ratio * ratio;
  int halo = 1;
  for (int64_t i = 0; i < x.count(); ++i) {
    double forward = 1;
    double backward = 1;
    int distance = 0;
    for (; distance < kMostHalo && std::max(forward, backward) > negligible; ++distance) {
      forward *= i >= distance ? std::abs(sweeps[i - distance].forward) : 0;
      backward *= i + distance < x.count() ? std::abs(sweeps[i + distance].backward) : 0;
    }
    halo = std::max(halo, distance);
  }
  return halo;
}

template <class T>
std::vector<Tile> cut_tiles(const std::vector<Tap<T>>& taps, int64_t knot_count, int halo, int most_taps) {
  std::vector<Tile> tiles;
  const auto count = static_cast<int32_t>(taps.size());
  for (int32_t first = 0; first < count; first += tiles.back().taps) {
    auto low = static_cast<int32_t>(knot_count);
    int32_t high = 0;
    int32_t end = first;
    for (; end < count && end - first < most_taps; ++end) {
      const int32_t knot = taps[end].knot;
      if (knot < 0) continue;
      // A bend at an end may use the moment before or after its interval's.
      const int32_t new_low = std::min(low, std::max(knot - halo - (halo > 0 ? 1 : 0), 0));
      const int32_t new_high =
          std::max(high, std::min(knot + 2 + halo + (halo > 0 ? 1 : 0), static_cast<int32_t>(knot_count)));
      if (new_high - new_low > kTileKnots) break;
      low = new_low;
      high = new_high;
    }
    tiles.push_back(low < high ? Tile{low, high - low, first, end - first} : Tile{0, 1, first, end - first});
  }
  return tiles;
}

}  // namespace

template <class Point>
void find_extents(Method method, std::span<const Point> grid, std::vector<double>& extents) {
  std::vector<Point> points(grid.begin(), grid.end());
  std::erase_if(points, [](Point point) { return is_missing_point(point); });
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  const int64_t count = std::ssize(points);
  if (method == Method::area && count == 1)
    throw Error("`method=area` needs two different grid points or more, to give the cells a width");
  for (const Point point : grid) {
    if (is_missing_point(point)) {
      extents.insert(extents.end(), {NAN, NAN});
      continue;
    }
    const int64_t i = std::ranges::lower_bound(points, point) - points.begin();
    const Point origin = std::is_same_v<Point, double> ? 0 : point;
    if (method == Method::area) {
      const CellEdges<Point> edges{points.data(), count, origin};
      extents.insert(extents.end(), {edges[i], edges[i + 1]});
      continue;
    }
    const double reach = std::min(i > 0 ? static_cast<double>(point - points[i - 1]) : DBL_MAX,
                                  i + 1 < count ? static_cast<double>(points[i + 1] - point) : DBL_MAX);
    extents.insert(extents.end(), {static_cast<double>(point - origin), count > 1 ? reach : 0});
  }
}

template void find_extents(Method, std::span<const double>, std::vector<double>&);
template void find_extents(Method, std::span<const LongKnot>, std::vector<double>&);

RegridPlan::RegridPlan(Scalar scalar, Rule rule, std::vector<double> knots, int64_t own_knots,
                       std::vector<double> grid, int64_t own_queries)
    : rule_(rule),
      knot_count_(knots.empty() ? own_knots : std::ssize(knots)),
      query_count_(grid.empty() ? own_queries : std::ssize(grid)),
      knots_(std::move(knots)),
      grid_(std::move(grid)) {
  if (has_extents(rule.method)) find_extents<double>(rule.method, grid_, edges_);
  if (!is_whole() || !has_fixed_weights(rule.method)) return;
  if (scalar == Scalar::f32) {
    weights_ = make_weights<float>();
  } else {
    weights_ = make_weights<double>();
  }
}

template <class T>
RegridWeights<T> RegridPlan::make_weights() {
  if (knot_count_ > kTileKnots && !std::ranges::is_sorted(grid_) &&
      !std::ranges::is_sorted(grid_, std::greater<>())) {
    order_.resize(grid_.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [this](int32_t j) { return grid_[j]; });
  }

  const RisingKnots x{knots_, knots_.front() <= knots_.back() ? 1.0 : -1.0};
  const bool is_spline = rule_.method == Method::spline;
  RegridWeights<T> weights;
  weights.taps.reserve(grid_.size());
  weights.bends.reserve(is_spline ? grid_.size() : 0);
  int64_t hint = 0;
  for (size_t j = 0; j < grid_.size(); ++j) {
    const Tap<double> tap = locate(x, x.sign * grid_[order_.empty() ? j : order_[j]], rule_.outside, hint);
    weights.taps.push_back({tap.knot, static_cast<T>(tap.t)});
    if (is_spline) weights.bends.push_back(bend_of<T>(x, tap, rule_.ends));
  }
  if (is_spline) {
    weights.sweeps = factor<T>(x, rule_.ends);
    halo_ = find_halo(x, weights.sweeps);
  }
  return weights;
}

std::vector<Tile> RegridPlan::tiles(int most_taps) const {
  const auto cut = [&](const auto& weights) {
    return cut_tiles(weights.taps, knot_count_, halo_, most_taps);
  };
  return std::holds_alternative<RegridWeights<float>>(weights_) ? cut(weights<float>())
                                                                : cut(weights<double>());
}

}  // namespace sig
