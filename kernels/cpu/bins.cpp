// Each lane of a vector takes a column, and a bin's figures stay in registers while its rows pass.

#include "kernels/cpu/bins.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/bins.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
struct Figures {
  using V = hn::Vec<D>;
  static constexpr int64_t kLanes = hn::MaxLanes(D());
  static constexpr int64_t kSize = 5 * kLanes;

  V sum;
  V error;
  V least;
  V most;
  V count;

  static HWY_INLINE Figures empty() {
    const D d;
    return {hn::Zero(d), hn::Zero(d), hn::Set(d, INFINITY), hn::Set(d, -INFINITY), hn::Zero(d)};
  }
  static HWY_INLINE Figures load(const double* from) {
    const D d;
    return {hn::LoadU(d, from), hn::LoadU(d, from + kLanes), hn::LoadU(d, from + 2 * kLanes),
            hn::LoadU(d, from + 3 * kLanes), hn::LoadU(d, from + 4 * kLanes)};
  }
  HWY_INLINE void store(double* to) const {
    const D d;
    hn::StoreU(sum, d, to);
    hn::StoreU(error, d, to + kLanes);
    hn::StoreU(least, d, to + 2 * kLanes);
    hn::StoreU(most, d, to + 3 * kLanes);
    hn::StoreU(count, d, to + 4 * kLanes);
  }

  HWY_INLINE void add(V cells) {
    const auto is_present = hn::Eq(cells, cells);
    const V value = hn::IfThenElseZero(is_present, cells);
    const V total = hn::Add(sum, value);
    const V taken = hn::Sub(total, sum);
    error = hn::Add(error, hn::Add(hn::Sub(sum, hn::Sub(total, taken)), hn::Sub(value, taken)));
    sum = total;
    least = hn::IfThenElse(hn::Lt(cells, least), cells, least);
    most = hn::IfThenElse(hn::Gt(cells, most), cells, most);
    count = hn::Add(count, hn::IfThenElseZero(is_present, hn::Set(D(), 1)));
  }

  [[nodiscard]] HWY_INLINE V result(const double* methods) const {
    const D d;
    const V method = hn::LoadU(d, methods);
    const V total = hn::IfThenElse(hn::IsFinite(sum), hn::Add(sum, error), sum);
    // The bounds keep a constant exact.
    V value = hn::Div(total, count);
    value = hn::IfThenElse(hn::Lt(value, least), least, hn::IfThenElse(hn::Gt(value, most), most, value));
    value = hn::IfThenElse(hn::Eq(method, hn::Set(d, static_cast<int>(Method::sum))), total, value);
    value = hn::IfThenElse(hn::Eq(method, hn::Set(d, static_cast<int>(Method::min))), least, value);
    value = hn::IfThenElse(hn::Eq(method, hn::Set(d, static_cast<int>(Method::max))), most, value);
    return hn::IfThenElse(hn::Eq(count, hn::Zero(d)), hn::Set(d, NAN), value);
  }
};

// Both parts of a complex cell are missing if either is.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_cells(D d, const T* cells, bool is_complex, [[maybe_unused]] int64_t lane) {
  hn::Vec<D> value;
  if constexpr (std::is_same_v<T, float>) {
    value = hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>(), cells + lane));
  } else {
    value = hn::LoadU(d, cells + lane);
  }
  if (!is_complex) return value;
  hn::Vec<D> other;
  if constexpr (hn::MaxLanes(D()) == 1) {
    other = hn::Set(d, cells[lane ^ 1]);
  } else {
    other = hn::Reverse2(d, value);
  }
  return hn::IfThenElse(hn::Eq(other, other), value, other);
}

// The last strip of lanes overlaps the one before, and has figures of its own.
template <class D, class T>
void add_strips(Bins::State& state, const T* rows, std::span<const int64_t> ends, double* results) {
  using Open = Figures<D>;
  const int64_t lanes = state.lanes;
  const int64_t strips = (lanes + Open::kLanes - 1) / Open::kLanes;
  const bool is_complex = state.parts == 2;
  const bool was_empty = state.figures.empty();
  state.figures.resize(strips * Open::kSize);
  double* kept = state.figures.data();
  const double* methods = state.methods.data();
  for (size_t bin = 0; bin < ends.size(); ++bin, results += lanes) {
    for (int64_t strip = 0; strip < strips; ++strip) {
      const int64_t lane = std::min(strip * Open::kLanes, lanes - Open::kLanes);
      Open open = bin > 0 || was_empty ? Open::empty() : Open::load(kept + strip * Open::kSize);
      for (int64_t row = bin > 0 ? ends[bin - 1] : 0; row < ends[bin]; ++row)
        open.add(load_cells(D(), rows + row * lanes, is_complex, lane));
      if (bin + 1 == ends.size()) {
        open.store(kept + strip * Open::kSize);
      } else {
        hn::StoreU(open.result(methods + lane), D(), results + lane);
      }
    }
  }
}

// Takes the widest vectors that a row fills.
template <class T, size_t kLanes = HWY_LANES(double)>
void add_rows(Bins::State& state, const T* rows, std::span<const int64_t> ends, double* results) {
  if constexpr (kLanes > 1) {
    if (state.lanes < int64_t{kLanes}) return add_rows<T, kLanes / 2>(state, rows, ends, results);
  }
  add_strips<hn::CappedTag<double, kLanes>>(state, rows, ends, results);
}

void add_f32(Bins::State& state, const float* rows, std::span<const int64_t> ends, double* results) {
  add_rows(state, rows, ends, results);
}

void add_f64(Bins::State& state, const double* rows, std::span<const int64_t> ends, double* results) {
  add_rows(state, rows, ends, results);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(add_f32);
HWY_EXPORT(add_f64);

Bins::Bins(const Tracks& tracks, int64_t lanes)
    : state_{lanes, tracks[0].parts, std::vector<double>(lanes), {}} {
  for (int64_t i = 0; i < tracks.count; ++i) {
    const Track track = tracks[i];
    for (int p = 0; p < track.parts; ++p) state_.methods[track.lanes[p]] = static_cast<int>(track.method);
  }
}

void Bins::add(const float* rows, std::span<const int64_t> ends, double* results) {
  HWY_DYNAMIC_DISPATCH(add_f32)(state_, rows, ends, results);
}

void Bins::add(const double* rows, std::span<const int64_t> ends, double* results) {
  HWY_DYNAMIC_DISPATCH(add_f64)(state_, rows, ends, results);
}

void Bins::close(double* results) { add(results, std::array<int64_t, 2>{}, results); }

}  // namespace sig::cpu
#endif
