// Each SIMD lane takes a channel, and a bin's accumulators stay in registers while its rows are added.
// Threads divide the work by bin and, for wide rows, by band of channels.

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
    // Clamping the mean to the minimum and maximum keeps a constant exact.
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
HWY_INLINE hn::Vec<D> load_cells(D d, const T* cells, bool is_complex, [[maybe_unused]] int64_t channel) {
  hn::Vec<D> value;
  if constexpr (std::is_same_v<T, float>) {
    value = hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>(), cells + channel));
  } else {
    value = hn::LoadU(d, cells + channel);
  }
  if (!is_complex) return value;
  hn::Vec<D> other;
  if constexpr (hn::MaxLanes(D()) == 1) {
    other = hn::Set(d, cells[channel ^ 1]);
  } else {
    other = hn::Reverse2(d, value);
  }
  return hn::IfThenElse(hn::Eq(other, other), value, other);
}

// The vector is more than half full, so two stores of half of it cover the lanes.
template <class D>
HWY_INLINE void store_lanes(D d, hn::Vec<D> value, int64_t lanes, double* to) {
  constexpr int64_t kLanes = hn::MaxLanes(D());
  if (lanes == kLanes) return hn::StoreU(value, d, to);
  std::array<double, kLanes> all;
  hn::StoreU(value, d, all.data());
  std::copy_n(all.data(), kLanes / 2, to);
  std::copy_n(all.data() + lanes - kLanes / 2, kLanes / 2, to + lanes - kLanes / 2);
}

constexpr int64_t kBandChannels = 256;

// Adds one bin's rows for one band of channels. A row's last strip may overlap, so has its own accumulators.
// If a row is shorter than a vector, the spare lanes take cells of the next row, and their results are
// dropped.
template <class D, class T>
HWY_INLINE void add_band(Bins::State& state, const T* rows, std::span<const int64_t> ends, int64_t bin,
                         int64_t band, double* results) {
  using Open = Figures<D>;
  // Rows are taken this many at a time, so that later strips find them in the cache.
  constexpr int64_t kRows = 32;
  const int64_t channels = state.channels;
  const int64_t lanes = std::min(channels, Open::kLanes);
  const int64_t end_of_full_loads = ends.back() - std::min<int64_t>(Open::kLanes - lanes, 1);
  const bool is_complex = state.parts == 2;
  const int64_t ahead = channels > kBandChannels ? kBandChannels : kRows * std::max<int64_t>(channels, 32);
  const int64_t first_channel = band * kBandChannels;
  const int64_t end_channel =
      first_channel + kBandChannels + Open::kLanes > channels ? channels : first_channel + kBandChannels;
  const int64_t first_figure = first_channel / Open::kLanes * Open::kSize;
  double between[(kBandChannels / Open::kLanes + 1) * Open::kSize];
  const double* from = bin == 0 && !state.figures.empty() ? state.figures.data() + first_figure : nullptr;
  for (int64_t first = bin > 0 ? ends[bin - 1] : 0;; first += kRows, from = between) {
    const int64_t end = std::min(first + kRows, ends[bin]);
    const bool is_last = end == ends[bin];
    for (int64_t strip = first_channel, at = 0; strip < end_channel;
         strip += Open::kLanes, at += Open::kSize) {
      const int64_t channel = std::min(strip, channels - lanes);
      Open open = from == nullptr ? Open::empty() : Open::load(from + at);
      int64_t row = first;
      for (; row < std::min(end, end_of_full_loads); ++row) {
        __builtin_prefetch(rows + row * channels + channel + ahead);
        open.add(load_cells(D(), rows + row * channels, is_complex, channel));
      }
      if (Open::kLanes > 2 && row < end) {
        std::array<T, Open::kLanes> padded{};
        std::copy_n(rows + row * channels, lanes, padded.data());
        open.add(load_cells(D(), padded.data(), is_complex, 0));
      }
      if (is_last && bin + 1 < std::ssize(ends)) {
        store_lanes(D(), open.result(state.methods.data() + channel), lanes,
                    results + bin * channels + channel);
      } else {
        open.store((is_last ? state.next.data() + first_figure : between) + at);
      }
    }
    if (is_last) return;
  }
}

template <class D, class T>
void add_bands(Bins::State& state, const T* rows, std::span<const int64_t> ends, double* results) {
  constexpr int64_t kLanes = Figures<D>::kLanes;
  const int64_t strips = (state.channels + kLanes - 1) / kLanes;
  // An overlapping last strip shares a band with the strip before it, since both write the same results.
  const int64_t bands = (state.channels - kLanes) / kBandChannels + 1;
  state.next.resize(strips * Figures<D>::kSize);
  const int64_t items = std::ssize(ends) * bands;
  // A strip of a row takes about as long as the copy of 64 bytes.
  share(state.threads, items, 64 * strips * (ends.back() + std::ssize(ends)) / items,
        [&](int64_t first, int64_t end) {
          for (int64_t item = first, bin = first / bands, band = first % bands; item < end; ++item) {
            add_band<D>(state, rows, ends, bin, band, results);
            if (++band == bands) band = 0, ++bin;
          }
        });
  std::swap(state.figures, state.next);
}

// Takes the widest vectors of which a row fills more than half.
template <class T, size_t kLanes = HWY_LANES(double)>
void add_rows(Bins::State& state, const T* rows, std::span<const int64_t> ends, double* results) {
  if constexpr (kLanes > 1) {
    if (state.channels <= int64_t{kLanes / 2}) return add_rows<T, kLanes / 2>(state, rows, ends, results);
  }
  add_bands<hn::CappedTag<double, kLanes>>(state, rows, ends, results);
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

// `methods` is padded for the spare lanes.
Bins::Bins(const Tracks& tracks, int64_t channels, Threads* threads)
    : state_{threads, channels, tracks[0].parts, std::vector<double>(2 * channels), {}, {}} {
  for (int64_t i = 0; i < tracks.count; ++i) {
    const Track track = tracks[i];
    for (int p = 0; p < track.parts; ++p) state_.methods[track.channels[p]] = static_cast<int>(track.method);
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
