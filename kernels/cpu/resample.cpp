// Each lane of a vector takes a column. The weights of a tile of rows are made once and serve all columns.

#include "kernels/cpu/resample.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "kernels/base/bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/resample.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/reduction-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// Works out a range of output rows for a range of lanes, at least one vector of `D` wide.
template <class D>
class Strips {
  using T = hn::TFromD<D>;
  using V = hn::Vec<D>;
  static constexpr int64_t kLanes = hn::MaxLanes(D());
  static constexpr int kMostQueries = 2048;

 public:
  Strips(const SplitWindow<T>& window, uint8_t* flags, int64_t first_lane, int64_t end_lane)
      : window_(window), view_(window.view), flags_(flags), first_lane_(first_lane), end_lane_(end_lane) {}

  void linear(int64_t first, int64_t end) {
    const D d;
    Queries at = view_.positions.after(first);
    const int64_t lanes = view_.lanes();
    const int64_t last_strip = end_lane_ - kLanes;
    for (int64_t j = first; j < end; ++j, at.advance()) {
      const double t = locate(at);
      const T* HWY_RESTRICT row = window_.row(knot_);
      // A query on a knot does not touch the next row, which may not have come yet.
      const T* HWY_RESTRICT next = t == 0 ? row : window_.row(knot_ + 1);
      T* HWY_RESTRICT out = view_.output + j * lanes;
      const V weight = hn::Set(d, static_cast<T>(t));
      V poison = hn::Zero(d);
      for (int64_t strip = first_lane_; strip < end_lane_; strip += kLanes) {
        const int64_t lane = std::min(strip, last_strip);
        const V value = hn::LoadU(d, row + lane);
        const V result = hn::MulAdd(weight, hn::Sub(hn::LoadU(d, next + lane), value), value);
        poison = hn::Or(poison, hn::Sub(result, result));
        hn::StoreU(result, d, out + lane);
      }
      if (HWY_UNLIKELY(!is_clean(poison))) flag(out + first_lane_, first_lane_, end_lane_ - first_lane_);
    }
  }

  void spline(int64_t first, int64_t end) {
    const auto tile = std::make_unique<SplineTile>(view_.rules.ends);
    Queries at = view_.positions.after(first);
    while (first < end) {
      const int count = plan(*tile, at, end - first);
      for (int64_t strip = first_lane_; strip < end_lane_; strip += kLanes) {
        apply(*tile, count, std::min(strip, end_lane_ - kLanes), view_.output + first * view_.lanes());
      }
      first += count;
    }
  }

 private:
  struct Query {
    int knot;
    int moment;
    T t;
    T first;
    T second;
  };

  struct SplineTile {
    // The arrays are left as they are: a short job would spend its time on clearing them.
    explicit SplineTile(Ends ends) : solver(kReductionStages<T>, ends) {}  // NOLINT(*-member-init)

    Solver<T> solver;
    const T* rows[Solver<T>::kMostKnots + 1];
    Query queries[kMostQueries];
    double fractions[kMostQueries];
    alignas(64) T moments[(Solver<T>::kMostKnots + 1) * kLanes];
    int knots = 0;
  };

  // Moves knot_ to the query's interval, and returns how far into it the query lies.
  HWY_INLINE double locate(const Queries& at) {
    const Position<int64_t> query = view_.held(at.position());
    const RowKnots& x = view_.row_knots;
    if (x.times == nullptr) {
      knot_ = query.whole - x.first;
      return query.fraction;
    }
    knot_ = last_not_above(x.times, view_.knots, query.whole, knot_);
    const double past = query.past(x.times[knot_]);
    return past == 0 ? 0 : past / static_cast<double>(x.times[knot_ + 1] - x.times[knot_]);
  }

  // Takes as many of the next `most` queries as one tile's knots can serve. Returns how many.
  int plan(SplineTile& tile, Queries& at, int64_t most) {
    constexpr int kReach = spline_reach(kReductionStages<T>);
    locate(at);
    const int64_t low = std::max<int64_t>(knot_ + 1 - kReach, 0);
    int count = 0;
    for (; count < std::min<int64_t>(most, kMostQueries); ++count, at.advance()) {
      const double t = locate(at);
      if (knot_ + kReach - low >= Solver<T>::kMostKnots) break;
      tile.queries[count].knot = static_cast<int>(knot_ - low);
      tile.fractions[count] = t;
    }
    tile.knots =
        static_cast<int>(std::min<int64_t>(tile.queries[count - 1].knot + kReach + 1, view_.knots - low));
    tile.solver.plan(
        [&](int k) { return static_cast<double>(view_.row_knots[low + k + 1] - view_.row_knots[low + k]); },
        tile.knots);
    for (int i = 0; i <= tile.knots; ++i) tile.rows[i] = window_.row(low + std::min(i, tile.knots - 1));
    for (int j = 0; j < count; ++j) {
      Query& query = tile.queries[j];
      const double t = tile.fractions[j];
      const Bend bend = t == 0 ? Bend{} : tile.solver.bend(query.knot, t);
      query = {query.knot, query.knot + bend.shift, static_cast<T>(t), static_cast<T>(bend.first),
               static_cast<T>(bend.second)};
    }
    return count;
  }

  void apply(SplineTile& tile, int count, int64_t lane, T* HWY_RESTRICT out) {
    const D d;
    const int64_t lanes = view_.lanes();
    const auto row = [&](int i) {
      __builtin_prefetch(tile.rows[i] + lane + 128 / sizeof(T), 0, 2);
      return tile.rows[i] + lane;
    };
    tile.solver.solve(d, row, tile.moments);
    hn::StoreU(hn::Zero(d), d, tile.moments + tile.knots * kLanes);
    V poison = hn::Zero(d);
    for (int j = 0; j < count; ++j) {
      const Query& query = tile.queries[j];
      const T* moment = tile.moments + query.moment * kLanes;
      const V value = hn::LoadU(d, tile.rows[query.knot] + lane);
      V result = hn::MulAdd(hn::Set(d, query.t),
                            hn::Sub(hn::LoadU(d, tile.rows[query.knot + 1] + lane), value), value);
      result = hn::MulAdd(hn::Set(d, query.first), hn::LoadU(d, moment), result);
      result = hn::MulAdd(hn::Set(d, query.second), hn::LoadU(d, moment + kLanes), result);
      poison = hn::Or(poison, hn::Sub(result, result));
      __builtin_prefetch(out + j * lanes + lane + 128 / sizeof(T), 1, 2);
      hn::StoreU(result, d, out + j * lanes + lane);
    }
    if (is_clean(poison)) return;
    T poisoned[kLanes];
    hn::StoreU(poison, d, poisoned);
    flag(poisoned, lane, kLanes);
  }

  // Poison is the OR of result − result: zero unless a result was NaN or infinite.
  static HWY_INLINE bool is_clean(V poison) { return hn::AllTrue(D(), hn::Eq(poison, hn::Zero(D()))); }

  void flag(const T* values, int64_t first_lane, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      if (!std::isfinite(values[i]))
        std::atomic_ref(flags_[first_lane + i]).store(1, std::memory_order_relaxed);
    }
  }

  const SplitWindow<T> window_;
  const ColumnsView<T>& view_;
  uint8_t* flags_;
  int64_t first_lane_;
  int64_t end_lane_;
  int64_t knot_ = -1;
};

template <class D, class T>
void share_strips(Threads& threads, const SplitWindow<T>& window, uint8_t* flags) {
  const ColumnsView<T>& view = window.view;
  const bool is_spline = view.fast_method() == Method::spline;
  // Wide rows are shared by columns as well. The last band takes what is left over.
  constexpr int64_t kBandLanes = 512;
  const int64_t bands = std::max<int64_t>(view.lanes() / kBandLanes, 1);
  // A spline's share must be long beside the rows on either side that it also solves.
  const int64_t run = is_spline ? 512 : 16;
  const int64_t runs = (view.queries + run - 1) / run;
  const size_t run_bytes =
      2 * std::min(run, view.queries) * std::max<int64_t>(view.lanes() / bands, 8) * sizeof(T);
  threads.share(bands * runs, run_bytes, [&](int64_t first, int64_t end) {
    while (first < end) {
      const int64_t band = first / runs;
      const int64_t stop = std::min(end, (band + 1) * runs);
      Strips<D> strips(window, flags, band * kBandLanes,
                       band + 1 == bands ? view.lanes() : (band + 1) * kBandLanes);
      const int64_t first_query = (first - band * runs) * run;
      const int64_t end_query = std::min((stop - band * runs) * run, view.queries);
      is_spline ? strips.spline(first_query, end_query) : strips.linear(first_query, end_query);
      first = stop;
    }
  });
}

// Takes the widest vectors that a row fills.
template <class T>
void resample_columns(Threads& threads, const SplitWindow<T>& window, uint8_t* flags) {
  using Full = hn::ScalableTag<T>;
  using Short = hn::CappedTag<T, 16 / sizeof(T)>;
  const auto lanes = static_cast<size_t>(window.view.lanes());
  if (lanes >= hn::MaxLanes(Full())) return share_strips<Full>(threads, window, flags);
  if (lanes >= hn::MaxLanes(Short())) return share_strips<Short>(threads, window, flags);
  return share_strips<hn::CappedTag<T, 1>>(threads, window, flags);
}

void resample_f32(Threads& threads, const SplitWindow<float>& window, uint8_t* flags) {
  resample_columns(threads, window, flags);
}

void resample_f64(Threads& threads, const SplitWindow<double>& window, uint8_t* flags) {
  resample_columns(threads, window, flags);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(resample_f32);
HWY_EXPORT(resample_f64);

void resample(Threads& threads, const SplitWindow<float>& window, uint8_t* flags) {
  HWY_DYNAMIC_DISPATCH(resample_f32)(threads, window, flags);
}

void resample(Threads& threads, const SplitWindow<double>& window, uint8_t* flags) {
  HWY_DYNAMIC_DISPATCH(resample_f64)(threads, window, flags);
}

}  // namespace sig::cpu
#endif
