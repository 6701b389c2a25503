// Compiled once for each instruction set, so its guard toggles as Highway's own do.
#if defined(SIG_KERNELS_BASE_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_KERNELS_BASE_TRANSPOSE_INL_H
#undef SIG_KERNELS_BASE_TRANSPOSE_INL_H
#else
#define SIG_KERNELS_BASE_TRANSPOSE_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Builds a vector from value_of(lane). Gather instructions take three times as long on many CPUs.
template <class D, class ValueOf>
HWY_INLINE hn::Vec<D> gathered(D d, const ValueOf& value_of) {
  constexpr int kLanes = hn::MaxLanes(D());
  HWY_ALIGN hn::TFromD<D> lanes[kLanes];
#pragma GCC unroll 16
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = value_of(lane);
  return hn::Load(d, lanes);
}

#if HWY_TARGET != HWY_SCALAR
// Transposes within each 16-byte block. `v` holds as many vectors as a block has lanes, so each block
// position forms one square. Intel's cores interleave integers on two ports, but floats on one.
template <class D>
HWY_INLINE void transpose_blocks(D d, hn::Vec<D>* HWY_RESTRICT v) {
  const hn::RebindToUnsigned<D> bits;
  constexpr size_t kCount = 16 / sizeof(hn::TFromD<D>);
#pragma GCC unroll 2
  for (size_t round = 1; round < kCount; round *= 2) {
    hn::Vec<D> t[kCount];
#pragma GCC unroll 2
    for (size_t i = 0; i < kCount / 2; ++i) {
      const auto first = hn::BitCast(bits, v[i]);
      const auto second = hn::BitCast(bits, v[i + kCount / 2]);
      t[2 * i] = hn::BitCast(d, hn::InterleaveLower(bits, first, second));
      t[2 * i + 1] = hn::BitCast(d, hn::InterleaveUpper(bits, first, second));
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < kCount; ++i) v[i] = t[i];
  }
}
#endif

// Transposes N vectors of N lanes each, in place.
template <class D>
HWY_INLINE void transpose([[maybe_unused]] D d, [[maybe_unused]] hn::Vec<D>* HWY_RESTRICT v) {
#if HWY_TARGET != HWY_SCALAR
  constexpr size_t kLanes = hn::MaxLanes(D());
  hn::Vec<D> t[kLanes];
  if constexpr (kLanes * sizeof(hn::TFromD<D>) == 32) {
    // AVX2 needs two instructions to gather the even lanes, but one to interleave within blocks.
    transpose_blocks(d, v);
    transpose_blocks(d, v + kLanes / 2);
#pragma GCC unroll 4
    for (size_t i = 0; i < kLanes / 2; ++i) {
      t[i] = hn::ConcatLowerLower(d, v[i + kLanes / 2], v[i]);
      v[i + kLanes / 2] = hn::ConcatUpperUpper(d, v[i + kLanes / 2], v[i]);
      v[i] = t[i];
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

// Sets `v` to the transpose of the square whose rows start at row_of(0), row_of(1) and so on.
template <class D, class RowOf>
HWY_INLINE void load_transposed(D d, hn::Vec<D>* HWY_RESTRICT v, const RowOf& row_of) {
  constexpr int kLanes = hn::MaxLanes(D());
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kLanes * sizeof(hn::TFromD<D>) == 32) {
    // Loading by halves saves the shuffles across blocks, which are the slow ones.
    constexpr int kHalf = kLanes / 2;
    const hn::Half<D> half;
#pragma GCC unroll 8
    for (int i = 0; i < kLanes; ++i) {
      const int column = i / kHalf * kHalf;
      v[i] = hn::Combine(d, hn::LoadU(half, row_of(i % kHalf + kHalf) + column),
                         hn::LoadU(half, row_of(i % kHalf) + column));
    }
    transpose_blocks(d, v);
    transpose_blocks(d, v + kHalf);
    return;
  }
#endif
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) v[i] = hn::LoadU(d, row_of(i));
  transpose(d, v);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
