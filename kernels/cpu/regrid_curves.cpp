#include "kernels/cpu/regrid_curves.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>
#include <utility>

#include "kernels/base/bytes.h"
#include "kernels/cpu/share_with_stats.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/regrid_curves.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/cubics-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T, int kParts>
class RowWorker {
  static constexpr int64_t kBatch = 16;  // Queries that are located together.

 public:
  RowWorker(const SortedGrid& sorted, const RowsView<T>& view)
      : view_(view),
        rule_(view.row_rule),
        is_cubic_(is_cubic(rule_.method)),
        columns_(sorted.columns.empty() ? nullptr : sorted.columns.data()),
        points_(sorted.points.empty() ? view.grid : sorted.points.data()),
        queries_(view.queries),
        x_(doubles(1)),
        y_(doubles(kParts)),
        cubics_{doubles(is_cubic_ ? kParts : 0), doubles(is_cubic_ ? kParts : 0)},
        spare_(doubles(rule_.method == Method::spline || rule_.method == Method::area ? 1 : 0)) {}

  // Returns whether the row is done.
  bool run(int64_t row, JobStats& job_stats) {
    gather(row);
    if (count_ < kLeastKnots) return false;
    // Positive doubles sort like their bits, and integer minimum and maximum vectorise.
    int64_t least = INT64_MAX;
    int64_t most = 0;
    for (int64_t k = 0; k + 1 < count_; ++k) {
      least = std::min(least, std::bit_cast<int64_t>(x_[k + 1] - x_[k]));
      most = std::max(most, std::bit_cast<int64_t>(x_[k + 1] - x_[k]));
    }
    const auto shortest = std::bit_cast<double>(least);
    const auto longest = std::bit_cast<double>(most);
    // The product of two steps must be in range too.
    if (!(shortest > 1e-100 && longest < 1e100)) return false;

    const Curve<double> curve{x_, y_, nullptr, count_, DBL_MAX, rule_};
    if (rule_.method == Method::pchip) fit_pchip(curve, cubics_);
    if (rule_.method == Method::spline) SplineFit<kParts>(curve, cubics_, spare_).run();
    out_ = view_.output + row * view_.queries * kParts;
    outside_ = 0;
    if (view_.has_own_grid) sort_grid(row);
    if (!(rule_.method == Method::area ? average(curve) : interpolate_all())) return false;
    job_stats.outside += outside_;
    job_stats.uneven += rule_.method == Method::spline && longest / kMostStepRatio > shortest ? 1 : 0;
    return true;
  }

 private:
  double* doubles(int for_each_knot) {
    return memory_.emplace_back(allocate_bytes(for_each_knot * (view_.knots + 1) * sizeof(double)))
        .template as<double>()
        .data();
  }

  void gather(int64_t row) {
    const int64_t knots = view_.knots;
    const T* cells = view_.values_of(row);
    const RowPoints& own = view_.row_knots;
    const bool is_whole = view_.is_inline              ? widen<kParts>(own.at<T>(row), cells)
                          : own.type == PointType::f64 ? widen<1>(own.at<double>(row), cells)
                                                       : widen<1>(own.at<float>(row), cells);
    count_ = is_whole ? knots : 0;
    for (int64_t i = 0, count = 0; !is_whole && i < knots; ++i) {
      const double knot = x_[count] = x_[i];
      const double first = y_[count * kParts] = y_[i * kParts];
      const double second = y_[count * kParts + kParts - 1] = y_[i * kParts + kParts - 1];
      count_ = count += std::isunordered(knot, first) || (kParts > 1 && std::isnan(second)) ? 0 : 1;
    }
    if (count_ < 2 || x_[0] < x_[1]) return;
    std::reverse(x_, x_ + count_);
    std::reverse(y_, y_ + count_ * kParts);
    for (int64_t i = 0; kParts > 1 && i < count_; ++i) std::swap(y_[2 * i], y_[2 * i + 1]);
  }

  // Returns whether no cell is missing.
  template <int kStride, class Knot>
  bool widen(const Knot* HWY_RESTRICT knots, const T* HWY_RESTRICT cells) {
    double* HWY_RESTRICT x = x_;
    double* HWY_RESTRICT y = y_;
    const int64_t count = view_.knots;
    int64_t missing = 0;
    for (int64_t i = 0; i < count; ++i) missing |= std::isnan(x[i] = knots[i * kStride]) ? -1 : 0;
    for (int64_t i = 0; i < count * kParts; ++i) missing |= std::isnan(y[i] = cells[i]) ? -1 : 0;
    return missing == 0;
  }

  // Puts the row's own grid points in rising order. A missing point is left out, and gets its result here.
  void sort_grid(int64_t row) {
    own_points_.resize(view_.queries);
    bool rises = true;
    double last = -DBL_MAX;
    for (int64_t j = 0; j < view_.queries; ++j) {
      Position<double> point{};
      own_points_[j] = view_.row_grid.read(row, j, point) ? point.whole : NAN;
      rises &= own_points_[j] >= std::exchange(last, own_points_[j]);
    }
    points_ = own_points_.data();
    columns_ = nullptr;
    queries_ = view_.queries;
    if (rises) return;
    std::vector<std::pair<double, int32_t>> pairs;
    pairs.reserve(view_.queries);
    for (int32_t j = 0; j < view_.queries; ++j) {
      if (std::isnan(own_points_[j])) {
        fill(j, j + 1, filled(NAN).part);
      } else {
        pairs.emplace_back(own_points_[j], j);
      }
    }
    std::ranges::sort(pairs, {}, &std::pair<double, int32_t>::first);
    queries_ = std::ssize(pairs);
    own_columns_.resize(queries_);
    for (int64_t j = 0; j < queries_; ++j) std::tie(own_points_[j], own_columns_[j]) = pairs[j];
    columns_ = own_columns_.data();
  }

  [[nodiscard]] T* cell(int64_t j) const { return out_ + (columns_ != nullptr ? columns_[j] : j) * kParts; }

  // Finds the interval of each of kBatch `points`, which lie from knot k on and before the last knot, by
  // counting the knots that it has passed.
  HWY_INLINE void locate(const double* points, int64_t k, int64_t* HWY_RESTRICT intervals) const {
    const hn::ScalableTag<double> d;
    const hn::RebindToSigned<decltype(d)> di;
    constexpr int64_t kLanes = hn::MaxLanes(d);
    hn::Vec<decltype(di)> found[kBatch / kLanes];
    for (auto& lanes : found) lanes = hn::Set(di, k);
    for (const double* knot = x_ + k + 1; *knot <= points[kBatch - 1]; ++knot) {
      for (int64_t v = 0; v < kBatch / kLanes; ++v) {
        const auto is_passed =
            hn::RebindMask(di, hn::Le(hn::Set(d, *knot), hn::LoadU(d, points + v * kLanes)));
        found[v] = hn::IfThenElse(is_passed, hn::Add(found[v], hn::Set(di, 1)), found[v]);
      }
    }
    for (int64_t v = 0; v < kBatch / kLanes; ++v) hn::StoreU(found[v], di, intervals + v * kLanes);
  }

  // interpolate() for one part. Method::spline stands for pchip too.
  template <Method kMethod>
  [[nodiscard]] HWY_INLINE double on_curve(int64_t place, double past, double step) const {
    if (kMethod == Method::previous) return y_[place + (past < step ? 0 : kParts)];
    if (kMethod == Method::nearest) return y_[place + (2 * past <= step ? 0 : kParts)];
    const double t = past / step;
    const double line = y_[place] + t * (y_[place + kParts] - y_[place]);
    if (kMethod == Method::linear) return line;
    return multiply_add(t * (1 - t), multiply_add(1 - t, cubics_.starts[place], t * cubics_.ends[place]),
                        line);
  }

  template <Method kMethod>
  HWY_INLINE void evaluate(const double* HWY_RESTRICT points, const int64_t* HWY_RESTRICT intervals,
                           T* HWY_RESTRICT results) const {
    for (int64_t j = 0; j < kBatch; ++j) {
      const int64_t k = intervals[j];
      for (int p = 0; p < kParts; ++p)
        results[j * kParts + p] =
            static_cast<T>(on_curve<kMethod>(k * kParts + p, points[j] - x_[k], x_[k + 1] - x_[k]));
    }
  }

  // Computes `count` queries from `first`, given their `intervals`. Returns whether all results are finite.
  HWY_INLINE bool evaluate(int64_t first, int64_t count, const double* points,
                           const int64_t* intervals) const {
    T buffer[kBatch * kParts];
    const bool is_direct = columns_ == nullptr && count == kBatch;
    T* results = is_direct ? cell(first) : buffer;
    if (is_cubic_) evaluate<Method::spline>(points, intervals, results);
    if (rule_.method == Method::linear) evaluate<Method::linear>(points, intervals, results);
    if (rule_.method == Method::previous) evaluate<Method::previous>(points, intervals, results);
    if (rule_.method == Method::nearest) evaluate<Method::nearest>(points, intervals, results);
    for (int64_t j = 0; !is_direct && j < count; ++j)
      std::copy_n(buffer + j * kParts, kParts, cell(first + j));
    const hn::ScalableTag<T> d;
    auto is_finite = hn::IsFinite(hn::LoadU(d, results));
    for (size_t i = hn::Lanes(d); i < kBatch * kParts; i += hn::Lanes(d))
      is_finite = hn::And(is_finite, hn::IsFinite(hn::LoadU(d, results + i)));
    return hn::AllTrue(d, is_finite);
  }

  // Computes the queries [first, end). If `only` is not negative, all use that interval, to extrapolate.
  bool interpolate_some(int64_t first, int64_t end, int64_t only) const {
    int64_t intervals[kBatch];
    std::ranges::fill(intervals, std::max<int64_t>(only, 0));
    double padded[kBatch];
    bool is_finite = true;
    for (; first < end; first += kBatch) {
      const int64_t count = std::min(end - first, kBatch);
      const double* points = points_ + first;
      if (count < kBatch) {
        std::fill(std::copy_n(points, count, padded), padded + kBatch, points[count - 1]);
        points = padded;
      }
      if (only < 0) locate(points, intervals[kBatch - 1], intervals);
      is_finite &= evaluate(first, count, points, intervals);
    }
    return is_finite;
  }

  void fill(int64_t first, int64_t end, const double* value) const {
    for (int64_t j = first; j < end; ++j) std::copy_n(value, kParts, cell(j));
  }

  bool interpolate_all() {
    const int64_t last = count_ - 1;
    const double* points_end = points_ + queries_;
    const int64_t inside = std::lower_bound(points_, points_end, x_[0]) - points_;
    const int64_t on_last = std::lower_bound(points_ + inside, points_end, x_[last]) - points_;
    const int64_t beyond = std::upper_bound(points_ + on_last, points_end, x_[last]) - points_;
    outside_ = inside + queries_ - beyond;
    fill(on_last, beyond, y_ + last * kParts);
    if (!interpolate_some(inside, on_last, -1)) return false;
    if (rule_.outside == Outside::extrapolate)
      return interpolate_some(0, inside, 0) && interpolate_some(beyond, queries_, last - 1);
    const Value constant = filled(rule_.outside == Outside::zero ? 0 : NAN);
    fill(0, inside, rule_.outside == Outside::hold ? y_ : constant.part);
    fill(beyond, queries_, rule_.outside == Outside::hold ? y_ + last * kParts : constant.part);
    return true;
  }

  // answer_over() for every query, with no search. Returns whether the row is done.
  bool average(const Curve<double>& curve) {
    double* HWY_RESTRICT edges = spare_;
    for (int64_t i = 1; i < count_; ++i) edges[i] = x_[i - 1] + (x_[i] - x_[i - 1]) / 2;
    for (const int64_t i : {int64_t{0}, count_}) edges[i] = CellEdges<double>{x_, count_}[i];
    bool is_finite = true;
    for (int64_t j = 0, first = 0; j < view_.queries; ++j) {
      const double* bounds = view_.grid + 2 * (columns_ != nullptr ? columns_[j] : j);
      const double low = bounds[0];
      const double high = bounds[1];
      if (!(low >= edges[0] && high <= edges[count_] && low < high)) {
        const Answer answer = answer_over(curve, low, high);
        if (answer.is_spoiled<T>(rule_)) return false;
        outside_ += answer.is_outside ? 1 : 0;
        fill(j, j + 1, answer.value.part);
        continue;
      }
      while (edges[first + 1] <= low) ++first;
      for (int p = 0; p < kParts; ++p) {
        const double base = y_[first * kParts + p];
        double sum = 0;
        for (int64_t k = first + 1; edges[k] < high; ++k)
          sum += (std::min(high, edges[k + 1]) - edges[k]) * (y_[k * kParts + p] - base);
        is_finite &= std::isfinite(cell(j)[p] = static_cast<T>(base + sum / (high - low)));
      }
    }
    return is_finite;
  }

  const RowsView<T>& view_;
  Rule rule_;
  bool is_cubic_;
  const int32_t* columns_;
  const double* points_;
  int64_t queries_;  // The number of `points_`.
  std::vector<double> own_points_;
  std::vector<int32_t> own_columns_;
  std::vector<Bytes> memory_;
  double* x_;
  double* y_;
  Cubics cubics_;
  double* spare_;
  int64_t count_ = 0;
  T* out_ = nullptr;
  int64_t outside_ = 0;
};

template <class T, int kParts>
void run_rows(Threads& threads, const SortedGrid& sorted, const RowsView<T>& view, uint8_t* flags,
              JobStats& job_stats) {
  std::vector<int64_t> wanted;
  for (int64_t row = 0; row < view.curves; ++row) {
    if (flags[row] != 0) wanted.push_back(row);
  }
  const auto work = [&](int64_t first, int64_t end, JobStats& own) {
    RowWorker<T, kParts> worker(sorted, view);
    for (int64_t i = first; i < end; ++i) flags[wanted[i]] = worker.run(wanted[i], own) ? 0 : 1;
  };
  share_with_stats(threads, std::ssize(wanted), 32 * (view.knots + view.queries), job_stats, work);
}

void rows_f32(Threads& threads, const SortedGrid& sorted, const RowsView<float>& view, uint8_t* flags,
              JobStats& job_stats) {
  (view.most_parts() == 1 ? run_rows<float, 1> : run_rows<float, 2>)(threads, sorted, view, flags, job_stats);
}

void rows_f64(Threads& threads, const SortedGrid& sorted, const RowsView<double>& view, uint8_t* flags,
              JobStats& job_stats) {
  (view.most_parts() == 1 ? run_rows<double, 1> : run_rows<double, 2>)(threads, sorted, view, flags,
                                                                       job_stats);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

SortedGrid::SortedGrid(const RegridPlan& plan) {
  const std::vector<double>& grid = plan.grid();
  if (std::ranges::is_sorted(grid)) return;
  columns.resize(grid.size());
  std::iota(columns.begin(), columns.end(), 0);
  std::ranges::sort(columns, {}, [&](int32_t column) { return grid[column]; });
  for (const int32_t column : columns) points.push_back(grid[column]);
}

HWY_EXPORT(rows_f32);
HWY_EXPORT(rows_f64);

void regrid_curves(Threads& threads, const SortedGrid& sorted, const RowsView<float>& view, uint8_t* flags,
                   JobStats& job_stats) {
  HWY_DYNAMIC_DISPATCH(rows_f32)(threads, sorted, view, flags, job_stats);
}

void regrid_curves(Threads& threads, const SortedGrid& sorted, const RowsView<double>& view, uint8_t* flags,
                   JobStats& job_stats) {
  HWY_DYNAMIC_DISPATCH(rows_f64)(threads, sorted, view, flags, job_stats);
}

}  // namespace sig::cpu
#endif
