// The fast path of resample. Each SIMD lane takes a channel. A block of queries is located, and its weights
// are computed, once for all channels.

#include "kernels/cpu/resample.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/resample.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/resample_spline-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// A block of queries for the methods that take the two or four nearest rows.
template <class T>
struct Block {
  static constexpr int kMost = 256;

  // A query exactly on a row reads no other row, since the next may not have arrived yet.
  void find_rows(const SplitWindow<T> window, Method method) {
    const int size = count;
    for (int j = 0; j < size; ++j) {
      rows[j] = window.row(places[j]);
      nexts[j] = window.row(places[j] + (shares[j] == 0 ? 0 : 1));
      t[j] = static_cast<T>(shares[j]);
    }
    if (method == Method::pchip) return weigh_slopes(window);
    if (method == Method::linear) return;
    // For `previous` and `nearest`, puts the chosen row in `rows`.
    const double most = method == Method::nearest ? 0.5 : std::nextafter(1.0, 0.0);
    for (int j = 0; j < size; ++j) {
      const T* row = rows[j];
      const T* next = nexts[j];
      rows[j] = shares[j] > most ? next : row;
      nexts[j] = shares[j] > most ? row : next;
    }
  }

  // A slope times the step is 1 / (outer weight / outer rise + own weight / own rise).
  void weigh_slopes(const SplitWindow<T>& window) {
    const ColumnsView<T>& view = window.view;
    const int size = count;
    double ratios[2][kMost];  // Of the steps on either side to the query's own.
    double steps[kMost];
    for (int j = 0; j < size; ++j) {
      const int64_t k = places[j];
      const bool is_inner = shares[j] != 0 && k > 0 && k + 2 < view.knots;
      outers[0][j] = is_inner ? window.row(k - 1) : rows[j];
      outers[1][j] = is_inner ? window.row(k + 2) : nexts[j];
      const auto step = [&](int64_t i) {
        return is_inner ? static_cast<double>(view.row_knots[i + 1] - view.row_knots[i]) : 1;
      };
      ratios[0][j] = step(k - 1);
      ratios[1][j] = step(k + 1);
      steps[j] = step(k);
      // The NaN sends queries in the end intervals to the general path.
      if (!is_inner && shares[j] != 0) t[j] = NAN;
    }
    for (int side = 0; side < 2; ++side) {
      for (int j = 0; j < size; ++j) {
        const double ratio = ratios[side][j] / steps[j];
        const double own = (1 + 2 * ratio) / (3 + 3 * ratio);
        own_weights[side][j] = static_cast<T>(own);
        outer_weights[side][j] = static_cast<T>((1 - own) * ratio);
      }
    }
  }

  int count;
  int64_t places[kMost];
  double shares[kMost];
  const T* rows[kMost];
  const T* nexts[kMost];
  T t[kMost];
  const T* outers[2][kMost];  // These are for pchip.
  T own_weights[2][kMost];
  T outer_weights[2][kMost];
};

// How far pchip's slope, times the step, lies above the interval's own rise. It is NaN if `outer` is not
// finite.
template <class D, class V>
HWY_INLINE V excess_slope(D d, V own, V outer, hn::TFromD<D> own_weight, hn::TFromD<D> outer_weight) {
  const V zero = hn::Zero(d);
  const V sum = hn::MulAdd(hn::Set(d, outer_weight), own, hn::Mul(hn::Set(d, own_weight), outer));
  const auto is_monotonic = hn::Gt(hn::Xor(own, hn::And(outer, hn::SignBit(d))), zero);
  const V share = hn::IfThenElseZero(is_monotonic, hn::Div(outer, sum));
  return hn::MulAdd(own, share, hn::Sub(hn::Sub(sum, sum), own));
}

// A result is not finite if any row that it depends on is not. Method::previous stands for `nearest` too.
template <Method kMethod, class D, class T>
HWY_INLINE hn::Vec<D> evaluate(D d, const Block<T>& block, int j, int64_t channel) {
  const auto value = hn::LoadU(d, block.rows[j] + channel);
  const auto next = hn::LoadU(d, block.nexts[j] + channel);
  const auto rise = hn::Sub(next, value);
  const auto t = hn::Set(d, block.t[j]);
  if constexpr (kMethod == Method::previous) return hn::Or(value, hn::Sub(rise, rise));
  if constexpr (kMethod == Method::linear) return hn::MulAdd(t, rise, value);
  const auto left = excess_slope(d, rise, hn::Sub(value, hn::LoadU(d, block.outers[0][j] + channel)),
                                 block.own_weights[0][j], block.outer_weights[0][j]);
  const auto right = excess_slope(d, rise, hn::Sub(hn::LoadU(d, block.outers[1][j] + channel), next),
                                  block.own_weights[1][j], block.outer_weights[1][j]);
  const auto rest = hn::Sub(hn::Set(d, 1), t);
  const auto bend = hn::NegMulAdd(t, right, hn::Mul(rest, left));
  return hn::MulAdd(t, hn::MulAdd(rest, bend, rise), value);
}

// Narrow rows are computed strip by strip, since an inner loop over two strips would double their cost.
template <Method kMethod, class D, class T>
HWY_NOINLINE void apply(D d, const Band<T> band, const Block<T>& block, T* HWY_RESTRICT out) {
  constexpr int64_t kLanes = hn::MaxLanes(D());
  const int64_t channels = band.window.view.channels();
  const int64_t last_strip = band.end_channel - kLanes;
  const int count = block.count;
  auto poison = hn::Zero(d);
  const auto put = [&](int j, int64_t channel) {
    const auto result = evaluate<kMethod>(d, block, j, channel);
    poison = poisoned(poison, result);
    hn::StoreU(result, d, out + j * channels + channel);
  };
  const bool is_short = kLanes < HWY_LANES(T) || channels <= 2 * kLanes;
  for (int j = 0; j < count && !is_short; ++j) {
    for (int64_t channel = band.first_channel; channel < last_strip; channel += kLanes) put(j, channel);
    put(j, last_strip);
  }
  if (!is_short && is_clean(d, poison)) return;
  for (int64_t strip = band.first_channel; strip < band.end_channel; strip += kLanes) {
    const int64_t channel = std::min(strip, last_strip);
    poison = hn::Zero(d);
    for (int j = 0; j < count && is_short; ++j) put(j, channel);
    for (int j = 0; j < count && !is_short; ++j)
      poison = poisoned(poison, hn::LoadU(d, out + j * channels + channel));
    band.flag(d, poison, channel);
  }
}

template <class T>
void run_share(const SplitWindow<T>& window, uint8_t* flags, const Share& share) {
  const Band<T> band{window, flags, share.first_channel, share.end_channel};
  const ColumnsView<T>& view = window.view;
  const Method method = view.fast_method();
  if (method == Method::spline)
    return std::make_unique<SplineTiles<T>>(band)->run(share.first_query, share.end_query);
  Block<T> block;  // NOLINT(*-member-init): clearing it would take longer than a short job
  for (int64_t first = share.first_query; first < share.end_query; first += block.count) {
    block.count = static_cast<int>(std::min<int64_t>(share.end_query - first, Block<T>::kMost));
    band.place(first, block.count, block.places, block.shares);
    block.find_rows(window, method);
    T* out = view.output + first * view.channels();
    with_widest<T>(view.channels(), [&](auto d) {
      if (method == Method::linear) return apply<Method::linear>(d, band, block, out);
      if (method == Method::pchip) return apply<Method::pchip>(d, band, block, out);
      return apply<Method::previous>(d, band, block, out);
    });
  }
}

void run_f32(const SplitWindow<float>& window, uint8_t* flags, const Share& share) {
  run_share(window, flags, share);
}
void run_f64(const SplitWindow<double>& window, uint8_t* flags, const Share& share) {
  run_share(window, flags, share);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {
namespace {

HWY_EXPORT(run_f32);
HWY_EXPORT(run_f64);

template <class T>
void run_fast(Threads& threads, const SplitWindow<T>& window, uint8_t* flags) {
  const ColumnsView<T>& view = window.view;
  // Threads also divide wide rows into bands of channels. The last band takes the remainder.
  constexpr int64_t kBandChannels = 512;
  const int64_t bands = std::max<int64_t>(view.channels() / kBandChannels, 1);
  // A spline also solves rows on both sides of a run, so long runs keep that overhead small.
  const int64_t run = view.fast_method() == Method::spline ? 512 : 16;
  const int64_t runs = (view.queries + run - 1) / run;
  const size_t run_bytes =
      2 * std::min(run, view.queries) * std::max<int64_t>(view.channels() / bands, 8) * sizeof(T);
  threads.share(bands * runs, run_bytes, [&](int64_t first, int64_t end) {
    while (first < end) {
      const int64_t band = first / runs;
      const int64_t stop = std::min(end, (band + 1) * runs);
      const Share share{band * kBandChannels,
                        band + 1 == bands ? view.channels() : (band + 1) * kBandChannels,
                        (first - band * runs) * run, std::min((stop - band * runs) * run, view.queries)};
      if constexpr (std::is_same_v<T, float>) {
        HWY_DYNAMIC_DISPATCH(run_f32)(window, flags, share);
      } else {
        HWY_DYNAMIC_DISPATCH(run_f64)(window, flags, share);
      }
      first = stop;
    }
  });
}

}  // namespace

template <class T>
void resample(Threads& threads, const SplitWindow<T>& window, JobStats& job_stats) {
  const ColumnsView<T>& view = window.view;
  std::vector<uint8_t> flags(view.channels());
  const bool is_fast = window.is_fast(view.fast_method());
  if (is_fast) run_fast(threads, window, flags.data());
  const bool is_uniform = is_fast && view.rules.tracks.list == nullptr;
  if (is_uniform && std::memchr(flags.data(), 1, flags.size()) == nullptr) return;
  if (is_uniform && !is_cubic(view.fast_method())) return resample_holes(threads, window, job_stats);
  resample_curves(threads, window, flags.data(), job_stats);
}

template void resample(Threads&, const SplitWindow<float>&, JobStats&);
template void resample(Threads&, const SplitWindow<double>&, JobStats&);

}  // namespace sig::cpu
#endif
