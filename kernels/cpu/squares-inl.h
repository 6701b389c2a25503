// The squared distance of nearest.h, on vectors and on dense rows.

#if defined(SIG_KERNELS_CPU_SQUARES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_KERNELS_CPU_SQUARES_INL_H
#undef SIG_KERNELS_CPU_SQUARES_INL_H
#else
#define SIG_KERNELS_CPU_SQUARES_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/points/nearest.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// add_square in each lane. MulAdd rounds twice where the processor cannot fuse.
template <class D>
HWY_INLINE hn::Vec<D> add_squares([[maybe_unused]] D d, hn::Vec<D> sum, hn::Vec<D> difference) {
#if HWY_TARGET <= HWY_AVX2 || (HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)
  return hn::MulAdd(difference, difference, sum);
#else
  double sums[hn::MaxLanes(D())];
  double differences[hn::MaxLanes(D())];
  hn::StoreU(sum, d, sums);
  hn::StoreU(difference, d, differences);
  for (size_t i = 0; i < hn::MaxLanes(D()); ++i) sums[i] = add_square(sums[i], differences[i]);
  return hn::LoadU(d, sums);
#endif
}

// Returns a mask of up to eight lanes as bits.
template <class D>
HWY_INLINE uint64_t bits_of(D d, hn::Mask<D> mask) {
  uint8_t bits[8];
  hn::StoreMaskBits(d, mask, bits);
  return bits[0];
}

template <class T>
HWY_INLINE double exact_square(const T* row, const T* query, int64_t dimensions) {
  double square = 0;
  for (int64_t c = 0; c < dimensions; ++c)
    square = add_square(square, static_cast<double>(row[c]) - query[c]);
  return square;
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
