// Compiled once for each instruction set, so its guard toggles as Highway's own do.
#if defined(SIG_KERNELS_CPU_BAND_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_KERNELS_CPU_BAND_INL_H
#undef SIG_KERNELS_CPU_BAND_INL_H
#else
#define SIG_KERNELS_CPU_BAND_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <atomic>

#include "kernels/cpu/places.h"
#include "kernels/cpu/resample.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// `poison` accumulates result − result by OR, so a lane stays zero unless a result was NaN or infinite.
template <class V>
HWY_INLINE V poisoned(V poison, V result) {
  return hn::Or(poison, hn::Sub(result, result));
}
template <class D>
HWY_INLINE bool is_clean(D d, hn::Vec<D> poison) {
  return hn::AllTrue(d, hn::Eq(poison, hn::Zero(d)));
}

// A range of a window's channels, computed in *strips* one vector wide. The last strip may overlap another.
template <class T>
struct Band {
  SplitWindow<T> window;
  uint8_t* flags;
  int64_t first_channel;
  int64_t end_channel;

  void place(int64_t first, int count, int64_t* rows, double* shares) const {
    const ColumnsView<T>& view = window.view;
    place_queries(view.row_knots, view.knots, view.positions.after(first), {rows, static_cast<size_t>(count)},
                  shares);
  }

  template <class D>
  void flag(D d, hn::Vec<D> poison, int64_t first) const {
    if (is_clean(d, poison)) return;
    T lanes[HWY_LANES(T)];
    hn::StoreU(poison, d, lanes);
    for (size_t i = 0; i < hn::MaxLanes(d); ++i) {
      if (lanes[i] != 0) std::atomic_ref(flags[first + i]).store(1, std::memory_order_relaxed);
    }
  }
};

// Calls `body` with the tag of the widest vector that `channels` values fill.
template <class T, size_t kLanes = HWY_LANES(T), class Body>
void with_widest(int64_t channels, const Body& body) {
  if constexpr (kLanes > 1) {
    if (channels < int64_t{kLanes}) return with_widest<T, kLanes / 2>(channels, body);
  }
  body(hn::CappedTag<T, kLanes>());
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
