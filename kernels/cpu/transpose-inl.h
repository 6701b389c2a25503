// Compiled once for each instruction set, so its guard toggles as Highway's own do.
#if defined(SIG_KERNELS_CPU_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_KERNELS_CPU_TRANSPOSE_INL_H
#undef SIG_KERNELS_CPU_TRANSPOSE_INL_H
#else
#define SIG_KERNELS_CPU_TRANSPOSE_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Transposes a square of as many vectors as one has lanes.
template <class D>
HWY_INLINE void transpose([[maybe_unused]] D d, [[maybe_unused]] hn::Vec<D>* HWY_RESTRICT v) {
#if HWY_TARGET != HWY_SCALAR
  constexpr size_t kLanes = hn::MaxLanes(D());
  hn::Vec<D> t[kLanes];
  if constexpr (kLanes * sizeof(hn::TFromD<D>) == 32) {
    // AVX2 needs two instructions to gather the even lanes, but one to interleave within 16-byte blocks.
    constexpr size_t kBlock = kLanes / 2;
#pragma GCC unroll 2
    for (size_t round = 1; round < kBlock; round *= 2) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kLanes; i += 2) {
        const size_t from = i / kBlock * kBlock + i % kBlock / 2;
        t[i] = hn::InterleaveLower(d, v[from], v[from + kBlock / 2]);
        t[i + 1] = hn::InterleaveUpper(d, v[from], v[from + kBlock / 2]);
      }
#pragma GCC unroll 8
      for (size_t i = 0; i < kLanes; ++i) v[i] = t[i];
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < kBlock; ++i) {
      v[i] = hn::ConcatLowerLower(d, t[i + kBlock], t[i]);
      v[i + kBlock] = hn::ConcatUpperUpper(d, t[i + kBlock], t[i]);
    }
  } else {
#pragma GCC unroll 4
    for (size_t round = 1; round < kLanes; round *= 2) {
#pragma GCC unroll 8
      for (size_t i = 0; i < kLanes / 2; ++i) {
        t[i] = hn::ConcatEven(d, v[2 * i + 1], v[2 * i]);
        t[i + kLanes / 2] = hn::ConcatOdd(d, v[2 * i + 1], v[2 * i]);
      }
#pragma GCC unroll 16
      for (size_t i = 0; i < kLanes; ++i) v[i] = t[i];
    }
  }
#endif
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
