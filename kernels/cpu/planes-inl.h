// Moves channels between interleaved rows and *planes*, which each hold one channel.

// Compiled once for each instruction set, so its guard toggles as Highway's own do.
#if defined(SIG_KERNELS_CPU_PLANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_KERNELS_CPU_PLANES_INL_H
#undef SIG_KERNELS_CPU_PLANES_INL_H
#else
#define SIG_KERNELS_CPU_PLANES_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "kernels/base/transpose-inl.h"
#include "kernels/cpu/fir.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// The most channels in a set of planes: a cache line of a row.
template <class T>
constexpr int64_t kMostPlanes = 64 / sizeof(T);

template <class T>
struct Planes {
  T* data;
  ptrdiff_t stride;
  ptrdiff_t count;

  T* operator[](ptrdiff_t plane) const { return data + plane * stride; }
  [[nodiscard]] Planes from(ptrdiff_t row) const { return {data + row, stride, count}; }
};

// Planes that lie a multiple of 4 KiB apart would share their cache sets.
constexpr ptrdiff_t plane_stride(ptrdiff_t rows) { return (rows + 31) / 32 * 32 + 16; }

// Reads `to.count` adjacent channels of rows that are `width` apart.
template <class T>
HWY_NOINLINE void split_rows(const T* HWY_RESTRICT from, ptrdiff_t width, ptrdiff_t rows, Planes<T> to) {
  const hn::ScalableTag<T> whole;
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  constexpr ptrdiff_t kWhole = hn::MaxLanes(whole);
  constexpr ptrdiff_t kLanes = hn::MaxLanes(d);
  if (width == 1) return static_cast<void>(std::copy_n(from, rows, to.data));
  ptrdiff_t row = 0;
  for (; width <= 4 && row + kWhole <= rows; row += kWhole) {
    hn::Vec<decltype(whole)> v[4] = {};
    if (width == 2) hn::LoadInterleaved2(whole, from + 2 * row, v[0], v[1]);
    if (width == 3) hn::LoadInterleaved3(whole, from + 3 * row, v[0], v[1], v[2]);
    if (width == 4) hn::LoadInterleaved4(whole, from + 4 * row, v[0], v[1], v[2], v[3]);
#pragma GCC unroll 4
    for (int plane = 0; plane < 4; ++plane) {
      if (plane < width) hn::StoreU(v[plane], whole, to[plane] + row);
    }
  }
  for (; to.count >= kLanes && row + kLanes <= rows; row += kLanes) {
    for (int i = 0; i < kLanes && width > kMostPlanes<T>; ++i)
      __builtin_prefetch(from + std::min(row + 32 + i, rows - 1) * width + to.count - 1);
    for (ptrdiff_t end = kLanes; end < to.count + kLanes; end += kLanes) {
      const ptrdiff_t first = std::min(end, to.count) - kLanes;
      hn::Vec<decltype(d)> v[kLanes];
      load_transposed(d, v, [&](int i) { return from + (row + i) * width + first; });
#pragma GCC unroll 8
      for (int i = 0; i < kLanes; ++i) hn::StoreU(v[i], d, to[first + i] + row);
    }
  }
  for (ptrdiff_t plane = 0; plane < to.count; ++plane) {
    for (ptrdiff_t i = row; i < rows; ++i) to[plane][i] = from[i * width + plane];
  }
}

// The inverse of split_rows().
template <class T>
HWY_NOINLINE void merge_rows(Planes<T> from, ptrdiff_t rows, T* HWY_RESTRICT to, ptrdiff_t width) {
  const hn::ScalableTag<T> whole;
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  constexpr ptrdiff_t kWhole = hn::MaxLanes(whole);
  constexpr ptrdiff_t kLanes = hn::MaxLanes(d);
  if (width == 1) return static_cast<void>(std::copy_n(from.data, rows, to));
  ptrdiff_t row = 0;
  for (; width <= 4 && row + kWhole <= rows; row += kWhole) {
    const auto load = [&](int plane) { return hn::LoadU(whole, from[plane] + row); };
    if (width == 2) hn::StoreInterleaved2(load(0), load(1), whole, to + 2 * row);
    if (width == 3) hn::StoreInterleaved3(load(0), load(1), load(2), whole, to + 3 * row);
    if (width == 4) hn::StoreInterleaved4(load(0), load(1), load(2), load(3), whole, to + 4 * row);
  }
  for (; from.count >= kLanes && row + kLanes <= rows; row += kLanes) {
    for (int i = 0; i < kLanes && width > kMostPlanes<T>; ++i)
      __builtin_prefetch(to + std::min(row + 32 + i, rows - 1) * width + from.count - 1, 1);
    for (ptrdiff_t end = kLanes; end < from.count + kLanes; end += kLanes) {
      const ptrdiff_t first = std::min(end, from.count) - kLanes;
      hn::Vec<decltype(d)> v[kLanes];
      load_transposed(d, v, [&](int i) { return from[first + i] + row; });
#pragma GCC unroll 8
      for (int i = 0; i < kLanes; ++i) hn::StoreU(v[i], d, to + (row + i) * width + first);
    }
  }
  for (ptrdiff_t plane = 0; plane < from.count; ++plane) {
    for (ptrdiff_t i = row; i < rows; ++i) to[i * width + plane] = from[plane][i];
  }
}

// Returns the planes of `rows` rows of a job from `first` on: `to`, or the job's own memory, which must not
// be written to. Where the job has no row, the nearest stands in.
template <class T>
Planes<T> read_planes(const FirJob<T>& job, int64_t first, int64_t rows, int64_t channel, Planes<T> to) {
  const int64_t low = std::max<int64_t>(first, 0);
  const int64_t high = std::min(first + rows, job.rows);
  const int64_t seam = std::clamp(job.kept_rows, low, high);
  if (job.shape.channels == 1 && std::max(seam - low, high - seam) == rows)
    return {const_cast<T*>(job.row(first)), 0, 1};
  for (const auto& [from, end] : {std::pair(low, seam), std::pair(seam, high)}) {
    if (from < end)
      split_rows(job.row(from) + channel, job.shape.channels, end - from, to.from(from - first));
  }
  for (ptrdiff_t plane = 0; plane < to.count && high - low < rows; ++plane) {
    std::fill_n(to[plane], low - first, to[plane][low - first]);
    std::fill(to[plane] + high - first, to[plane] + rows, to[plane][high - first - 1]);
  }
  return to;
}

// Calls found(first, end, value) for each run of at least 2·half equal samples. An output whose window lies
// in such a run is set to the value, so that constants stay exact.
template <class T, class Found>
HWY_INLINE void find_constant_runs(const T* samples, int count, int half, const Found& found) {
  for (int i = 0; i + half < count; i += half) {
    if (HWY_LIKELY(samples[i] != samples[i + half])) continue;
    const T value = samples[i] + T{0};  // One sign for a run of zeros, wherever it is entered.
    int first = i;
    int end = i + 1;
    while (first > 0 && samples[first - 1] == value) --first;
    while (end < count && samples[end] == value) ++end;
    if (end - first >= 2 * half) found(first, end, value);
    i = (end - 1) / half * half;
  }
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
