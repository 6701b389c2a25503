// Each lane takes an output, and the vectors run on from one row into the next, so that any number of rows of
// any length fill them. Where the grid is in order and not much coarser than the knots, a vector's inputs lie
// close together and are permuted; otherwise they are gathered.

#include "kernels/cpu/regrid_picks.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/regrid_picks.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/base/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

template <class T, bool kIsLinear>
class Picker {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  using Places = hn::RebindToSigned<D>;
  using Place = typename Picks<T>::Place;
  static constexpr ptrdiff_t kLanes = hn::MaxLanes(D());
  // A longer run of missing cells is left to the general path, since each output would search it again.
  static constexpr int64_t kLongestRun = 16;

 public:
  Picker(const Picks<T>& picks, const RowsView<T>& view, bool streams, uint8_t* flags)
      : picks_(picks),
        view_(view),
        parts_(view.row_rule.parts),
        in_pitch_(view.knots * parts_),
        out_pitch_(view.queries * parts_),
        low_lane_(picks.rises ? 0 : std::max<ptrdiff_t>(kLanes - parts_, 0)),
        high_lane_((picks.rises ? kLanes : std::min(parts_, kLanes)) - 1),
        reach_(*std::max_element(picks.places.end() - Picks<T>::kExtra, picks.places.end()) + in_pitch_ +
               parts_),
        is_dense_((picks.rises || picks.falls) &&
                  std::abs(picks.places[out_pitch_ - 1] - picks.places[0]) <= 2 * out_pitch_),
        streams_(streams && reinterpret_cast<uintptr_t>(view.output) % sizeof(V) == 0),
        flags_(flags) {}

  // Computes the output scalars [first, end). `first` must be a multiple of kLanes.
  void run(int64_t first, int64_t end) const {
    const auto plain = streams_ ? &Picker::evaluate<false, true> : &Picker::evaluate<false, false>;
    if (picks_.has_fills ? evaluate<true, false>(first, end) : (this->*plain)(first, end)) mend(first, end);
    // A missing first or last cell shortens the row's range, even if no result was NaN.
    if (kIsLinear && !picks_.has_fills) return;
    for (int64_t row = (first + out_pitch_ - 1) / out_pitch_; row * out_pitch_ < end; ++row) {
      if (is_missing(row, 0) || is_missing(row, view_.knots - 1)) flag(row);
    }
  }

 private:
  static HWY_INLINE V permuted(const T* from, hn::Vec<Places> places) {
    return hn::TableLookupLanes(hn::LoadU(D(), from), hn::IndicesFromVec(D(), places));
  }

  // Some cells' values, and those of the cells after them.
  struct Pair {
    V value;
    V next;
  };

  // Fetches by permutation. The places lie in [base, base + width], and `width` is less than two vectors.
  static HWY_INLINE Pair fetch_near(const T* row, const Place* places, Place base, Place width,
                                    ptrdiff_t parts) {
    const Places dp;
    const T* from = row + base;
    const auto relative = hn::Sub(hn::LoadU(dp, places), hn::Set(dp, base));
    if (HWY_LIKELY(width < kLanes)) return {permuted(from, relative), permuted(from + parts, relative)};
    const auto lanes = hn::And(relative, hn::Set(dp, kLanes - 1));
    const auto is_first = hn::RebindMask(D(), hn::Eq(lanes, relative));
    return {hn::IfThenElse(is_first, permuted(from, lanes), permuted(from + kLanes, lanes)),
            hn::IfThenElse(is_first, permuted(from + parts, lanes), permuted(from + parts + kLanes, lanes))};
  }

  // Fetches by gathering. The cell after each place must lie within the input.
  static HWY_INLINE Pair fetch_far(const T* row, const Place* places, ptrdiff_t parts) {
    const D d;
#if HWY_TARGET != HWY_SCALAR
    if (kIsLinear && sizeof(T) == 4 && parts == 1) {
      const auto pairs = [&](const Place* half) HWY_ATTR {
        return hn::BitCast(d, gathered(hn::Repartition<double, D>(), [&](int i) {
                             double both = 0;
                             std::memcpy(&both, row + half[i], sizeof both);
                             return both;
                           }));
      };
      const V low = pairs(places);
      const V high = pairs(places + kLanes / 2);
      return {hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low)};
    }
#endif
    return {gathered(d, [&](int i) { return row[places[i]]; }),
            gathered(d, [&](int i) { return row[places[i] + parts]; })};
  }

  // Fetches by gathering, with the places clamped to `last`, the end of the input.
  static HWY_NOINLINE Pair fetch_last(const T* row, const Place* places, ptrdiff_t last, ptrdiff_t parts) {
    return {gathered(D(), [&](int i) { return row[std::min<ptrdiff_t>(places[i], last)]; }),
            gathered(D(), [&](int i) { return row[std::min(places[i] + parts, last)]; })};
  }

  // Keeps the next row's first cell from affecting a result at this row's last cell.
  static HWY_INLINE Pair within_row(Pair pair, V share) {
    const Places dp;
    const auto is_last = hn::Eq(hn::BitCast(dp, share), hn::BitCast(dp, hn::SignBit(D())));
    return {pair.value, hn::IfThenElse(hn::RebindMask(D(), is_last), pair.value, pair.next)};
  }

  // Adds to `poison` a NaN for each result that should be finite and is not.
  template <bool kHasFills>
  static HWY_INLINE V blend(Pair pair, V share, V fill, V& poison) {
    const V result = kIsLinear ? hn::MulAdd(share, hn::Sub(pair.next, pair.value), pair.value) : pair.value;
    const V zero = hn::Sub(result, result);
    poison = hn::Or(poison, kHasFills ? hn::IfThenZeroElse(hn::IsNaN(share), zero) : zero);
    return kHasFills ? hn::IfThenElse(hn::IsNaN(share), fill, result) : result;
  }

  // The state of the loop over vectors.
  struct Cursor {
    const T* row;
    ptrdiff_t j;  // Index into the picks.
    T* out;
    V poison;
  };

  // Takes the vectors up to `stop` that lie close together, and away from the row's last cell. Most do.
  template <bool kHasFills, bool kStreams>
  HWY_INLINE void take_near(Cursor& at, ptrdiff_t stop, V fill) const {
    const Place* HWY_RESTRICT places = picks_.places.data();
    const Place* HWY_RESTRICT lows = places + low_lane_;
    const Place* HWY_RESTRICT highs = places + high_lane_;
    const T* HWY_RESTRICT shares = picks_.shares.data();
    const ptrdiff_t parts = parts_;
    const ptrdiff_t last_high = in_pitch_ - parts - 2 * kLanes;
    for (; at.j <= stop; at.j += kLanes, at.out += kLanes) {
      const Place width = highs[at.j] - lows[at.j];
      if (highs[at.j] > last_high || width >= 2 * kLanes) return;
      // The processor's own prefetcher stops at each page.
      __builtin_prefetch(
          reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(at.row + lows[at.j]) + 4096), 0, 2);
      const Pair pair = fetch_near(at.row, places + at.j, lows[at.j], width, parts);
      put<kStreams>(blend<kHasFills>(pair, hn::LoadU(D(), shares + at.j), fill, at.poison), at.out);
    }
  }

  // Takes all vectors up to `stop`. Their reads must stay within the input.
  template <bool kHasFills, bool kStreams>
  HWY_INLINE void take_far(Cursor& at, ptrdiff_t stop, V fill) const {
    const Place* HWY_RESTRICT places = picks_.places.data();
    const T* HWY_RESTRICT shares = picks_.shares.data();
    const ptrdiff_t parts = parts_;
    for (; at.j <= stop; at.j += kLanes, at.out += kLanes) {
      const V share = hn::LoadU(D(), shares + at.j);
      const Pair pair = within_row(fetch_far(at.row, places + at.j, parts), share);
      put<kStreams>(blend<kHasFills>(pair, share, fill, at.poison), at.out);
    }
  }

  // Works out one vector of any kind. It may reach into later rows, or past the input's `last` place.
  template <bool kHasFills>
  HWY_INLINE V any_vector(Cursor& at, ptrdiff_t last, V fill) const {
    const Place* places = picks_.places.data() + at.j;
    const Place width = places[kLanes - 1] - places[0];
    const bool is_near = picks_.rises && width < 2 * kLanes && places[0] + 2 * kLanes + parts_ <= last;
    const Pair pair = is_near          ? fetch_near(at.row, places, places[0], width, parts_)
                      : reach_ <= last ? fetch_far(at.row, places, parts_)
                                       : fetch_last(at.row, places, last, parts_);
    const V share = hn::LoadU(D(), picks_.shares.data() + at.j);
    return blend<kHasFills>(within_row(pair, share), share, fill, at.poison);
  }

  // Returns whether a result that should be finite is not.
  template <bool kHasFills, bool kStreams>
  [[nodiscard]] HWY_NOINLINE bool evaluate(int64_t first, int64_t end) const {
    const D d;
    const V fill = hn::Set(d, view_.row_rule.outside == Outside::zero ? T{0} : T{NAN});
    const T* const input_last = view_.input + view_.curves * in_pitch_ - 1;
    T* const out_end = view_.output + end;
    Cursor at{view_.input + first / out_pitch_ * in_pitch_, first % out_pitch_, view_.output + first,
              hn::Zero(d)};
    while (at.out < out_end) {
      const ptrdiff_t stop = std::min(out_pitch_, at.j + (out_end - at.out)) - kLanes;
      if (is_dense_) {
        take_near<kHasFills, kStreams>(at, stop, fill);
      } else if (at.row + in_pitch_ <= input_last) {
        take_far<kHasFills, kStreams>(at, stop, fill);
      }
      if (at.j < out_pitch_ && at.out < out_end) {
        const V result = any_vector<kHasFills>(at, input_last - at.row, fill);
        if (out_end - at.out < kLanes) {
          HWY_ALIGN T rest[kLanes];
          hn::Store(result, d, rest);
          for (ptrdiff_t i = 0; i < out_end - at.out; ++i) at.out[i] = rest[i];
          break;
        }
        put<kStreams>(result, at.out);
        at.j += kLanes;
        at.out += kLanes;
      }
      for (; at.j >= out_pitch_; at.j -= out_pitch_) at.row += in_pitch_;
    }
    return !hn::AllFalse(d, hn::IsNaN(at.poison));
  }

  template <bool kStreams>
  static HWY_INLINE void put(V result, T* out) {
    kStreams ? hn::Stream(result, D(), out) : hn::StoreU(result, D(), out);
  }

  [[nodiscard]] bool is_missing(int64_t row, int64_t knot) const {
    const T* cell = view_.input + row * in_pitch_ + knot * parts_;
    return std::isnan(cell[0]) || std::isnan(cell[parts_ - 1]);
  }

  void flag(int64_t row) const { std::atomic_ref(flags_[row]).store(1, std::memory_order_relaxed); }

  HWY_NOINLINE void mend(int64_t first, int64_t end) const {
    const D d;
    int64_t row = first / out_pitch_;
    const auto mend_at = [&](int64_t i) {
      if (i >= (row + 1) * out_pitch_) row = i / out_pitch_;
      const int64_t j = i - row * out_pitch_;
      if (std::isfinite(view_.output[i]) || std::isnan(picks_.shares[j])) return;
      if (!bridge(row, j >> (parts_ - 1), picks_.places[j] >> (parts_ - 1))) flag(row);
    };
    for (; first + 64 <= end; first += 64) {
      uint64_t spoiled = 0;
      for (int lane = 0; lane < 64; lane += kLanes) {
        uint8_t bits[8] = {};
        hn::StoreMaskBits(d, hn::Not(hn::IsFinite(hn::LoadU(d, view_.output + first + lane))), bits);
        spoiled |= static_cast<uint64_t>(bits[0] | bits[1] << 8) << lane;
      }
      for (; spoiled != 0; spoiled &= spoiled - 1) mend_at(first + std::countr_zero(spoiled));
    }
    for (; first < end; ++first) mend_at(first);
  }

  // Interpolates across missing cells, from the nearest valid cell on each side. Returns false if it cannot.
  [[nodiscard]] bool bridge(int64_t row, int64_t query, int64_t knot) const {
    const int64_t least = std::max<int64_t>(knot - kLongestRun, 0);
    const int64_t most = std::min(knot + kLongestRun, view_.knots - 1);
    int64_t low = knot;
    int64_t high = knot + 1;
    while (low >= least && is_missing(row, low)) --low;
    while (high <= most && is_missing(row, high)) ++high;
    if (low < least || high > most) return false;
    if (view_.shared_knots[low] > view_.shared_knots[high]) std::swap(low, high);
    const double past = view_.grid[query] - view_.shared_knots[low];
    const double step = view_.shared_knots[high] - view_.shared_knots[low];
    bool is_finite = true;
    for (int p = 0; p < parts_; ++p) {
      const double value = view_.input[row * in_pitch_ + low * parts_ + p];
      const double next = view_.input[row * in_pitch_ + high * parts_ + p];
      const bool takes_next = view_.row_rule.method == Method::previous ? past >= step : 2 * past > step;
      const double picked = takes_next ? next : value;
      const auto result = static_cast<T>(kIsLinear ? value + past / step * (next - value) : picked);
      view_.output[row * out_pitch_ + query * parts_ + p] = result;
      is_finite = is_finite && std::isfinite(result);
    }
    return is_finite;
  }

  const Picks<T>& picks_;
  const RowsView<T>& view_;
  ptrdiff_t parts_;
  ptrdiff_t in_pitch_;
  ptrdiff_t out_pitch_;
  ptrdiff_t low_lane_;  // The lanes that hold a vector's lowest and highest place, for ordered picks.
  ptrdiff_t high_lane_;
  ptrdiff_t reach_;  // No vector reads further from the start of its row.
  bool is_dense_;    // Whether the usual vector's places lie within two vectors.
  bool streams_;
  uint8_t* flags_;
};

template <class T, bool kIsLinear>
void pick_all(Threads& threads, const Picks<T>& picks, const RowsView<T>& view, bool streams,
              uint8_t* flags) {
  constexpr int64_t kPiece = 2048;  // A piece is still in the L1 cache if mend() has to read it.
  const int64_t count = view.curves * view.queries * view.row_rule.parts;
  // A coarse grid reads a cache line for each point.
  const size_t piece_bytes = kPiece * std::min<size_t>(sizeof(T) * (2 + view.knots / view.queries), 64);
  const int64_t row_pieces = (view.queries * view.row_rule.parts + kPiece / 2) / kPiece;
  const int64_t stride = row_pieces < 8 ? 1 : row_pieces;
  const Picker<T, kIsLinear> picker(picks, view, streams, flags);
  threads.share((count + kPiece - 1) / kPiece, piece_bytes, [&](int64_t first, int64_t end) {
    // Pieces a row apart share their picks, which for long rows would not stay in the cache otherwise.
    for (int64_t start = first; start < std::min(first + stride, end); ++start) {
      for (int64_t piece = start; piece < end; piece += stride)
        picker.run(piece * kPiece, std::min((piece + 1) * kPiece, count));
    }
    if (streams) hwy::FlushStream();
  });
}

void pick_f32(Threads& threads, const Picks<float>& picks, const RowsView<float>& view, bool streams,
              uint8_t* flags) {
  (view.row_rule.method == Method::linear ? pick_all<float, true>
                                          : pick_all<float, false>)(threads, picks, view, streams, flags);
}

void pick_f64(Threads& threads, const Picks<double>& picks, const RowsView<double>& view, bool streams,
              uint8_t* flags) {
  (view.row_rule.method == Method::linear ? pick_all<double, true>
                                          : pick_all<double, false>)(threads, picks, view, streams, flags);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {
namespace {

// Finds the taps of `previous` and `nearest` by running the method on a row with the values 1, 2, 3...
template <class T>
std::vector<Tap<T>> picked_cells(const RegridPlan& plan) {
  std::vector<double> knots = plan.knots();
  std::vector<double> numbers(knots.size());
  std::iota(numbers.begin(), numbers.end(), 1);
  if (knots.front() > knots.back()) {
    std::ranges::reverse(knots);
    std::ranges::reverse(numbers);
  }
  Rule rule = plan.rule();
  rule.parts = 1;
  const Curve<double> curve{knots.data(), numbers.data(), nullptr, std::ssize(knots), DBL_MAX, rule};
  std::vector<Tap<T>> taps;
  int64_t k = -1;
  for (const double point : plan.grid()) {
    k = last_not_above(curve.knots, curve.count, point, k);
    const double number = answer_at(curve, k, {point}).value.part[0];
    taps.push_back({number > 0 ? static_cast<int32_t>(number) - 1 : kMissingTap, 0});
  }
  return taps;
}

}  // namespace

template <class T>
bool Picks<T>::serve(const RegridPlan& plan) {
  const Method method = plan.rule().method;
  return plan.is_whole() &&
         (method == Method::linear || method == Method::previous || method == Method::nearest);
}

template <class T>
Picks<T>::Picks(const RegridPlan& plan) {
  const bool is_linear = plan.rule().method == Method::linear;
  const std::vector<Tap<T>> picked = is_linear ? std::vector<Tap<T>>() : picked_cells<T>(plan);
  const std::vector<Tap<T>>& taps = is_linear ? plan.weights<T>().taps : picked;
  const size_t parts = plan.rule().parts;
  const size_t pitch = taps.size() * parts;
  places.resize(pitch + kExtra);
  shares.resize(pitch + kExtra);
  // A point outside the knots borrows its neighbour's place, so that the places stay in order.
  const auto inside = std::ranges::find_if(taps, [](const Tap<T>& tap) { return tap.knot >= 0; });
  Place knot = inside != taps.end() ? inside->knot : 0;
  for (size_t j = 0; j < taps.size(); ++j) {
    const size_t column = plan.order().empty() ? j : plan.order()[j];
    const bool is_fill = taps[j].knot < 0;
    has_fills = has_fills || is_fill;
    if (!is_fill) knot = taps[j].knot;
    const T share = is_fill ? T{NAN} : (knot + 1 == plan.knot_count() ? -T{0} : taps[j].t + 0);
    for (size_t p = 0; p < parts; ++p) {
      places[column * parts + p] = static_cast<Place>(knot * parts + p);
      shares[column * parts + p] = share;
    }
  }
  rises = falls = true;
  for (size_t j = parts; j < pitch; j += parts) {
    rises = rises && places[j - parts] <= places[j];
    falls = falls && places[j - parts] >= places[j];
  }
  for (size_t j = pitch; j < places.size(); ++j) {
    places[j] = places[j - pitch] + static_cast<Place>(plan.knot_count() * parts);
    shares[j] = shares[j - pitch];
  }
}

template struct Picks<float>;
template struct Picks<double>;

HWY_EXPORT(pick_f32);
HWY_EXPORT(pick_f64);

void regrid(Threads& threads, const Picks<float>& picks, const RowsView<float>& view, bool streams,
            uint8_t* flags) {
  HWY_DYNAMIC_DISPATCH(pick_f32)(threads, picks, view, streams, flags);
}

void regrid(Threads& threads, const Picks<double>& picks, const RowsView<double>& view, bool streams,
            uint8_t* flags) {
  HWY_DYNAMIC_DISPATCH(pick_f64)(threads, picks, view, streams, flags);
}

}  // namespace sig::cpu
#endif
