// The transforms of an FftPlan, in place on separate real and imaginary parts.

// Compiled once for each instruction set, so its guard toggles as Highway's own do.
#if defined(SIG_KERNELS_CPU_FFT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_KERNELS_CPU_FFT_INL_H
#undef SIG_KERNELS_CPU_FFT_INL_H
#else
#define SIG_KERNELS_CPU_FFT_INL_H
#endif

#include <hwy/highway.h>

#include <bit>

#include "kernels/base/transpose-inl.h"
#include "kernels/plan/fft_plan.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// The inverse is not divided by the size.
template <class T, bool kIsInverse>
class Fft {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  static constexpr int kLanes = hn::MaxLanes(D());
  static constexpr int kTilePasses = std::bit_width(unsigned{kLanes}) / 2;

 public:
  static void run(const FftPlan& plan, T* re, T* im) {
    const int size = plan.shape.size;
    const int passes = static_cast<int>(plan.twiddles.size()) - kTilePasses;
    const int first_radix = radix_for(size / kLanes);
    if (kIsInverse) tiles(plan.twiddles.data() + passes, size, re, im);
    for (int n = 0; n < passes; ++n) {
      const int pass = kIsInverse ? passes - 1 - n : n;
      const T* twiddles = plan.twiddles[pass].as<const T>().data();
      const int length = pass == 0 ? size : size / first_radix >> (2 * pass - 2);
      (pass > 0 ? factors<4, true> : (first_radix == 4 ? factors<4, false> : factors<2, false>))(
          twiddles, length, size, re, im);
    }
    if (!kIsInverse) tiles(plan.twiddles.data() + passes, size, re, im);
  }

 private:
  // Multiplies by the twiddle, or in the inverse by its conjugate.
  static HWY_INLINE void turn(V& re, V& im, V w_re, V w_im) {
    const V a = hn::Mul(re, w_re);
    const V b = hn::Mul(im, w_re);
    const V turned_im = kIsInverse ? hn::NegMulAdd(re, w_im, b) : hn::MulAdd(re, w_im, b);
    re = kIsInverse ? hn::MulAdd(im, w_im, a) : hn::NegMulAdd(im, w_im, a);
    im = turned_im;
  }

  static HWY_INLINE void add_and_subtract(V& a, V& b) {
    const V sum = hn::Add(a, b);
    b = hn::Sub(a, b);
    a = sum;
  }

  // On vectors that are kStep apart. `w` holds the parts of each twiddle, or is null if all are 1.
  template <int kRadix, int kStep>
  static HWY_INLINE void butterfly(V* HWY_RESTRICT re, V* HWY_RESTRICT im, const V* HWY_RESTRICT w) {
    const auto turn_all = [&]() __attribute__((always_inline)) {
#pragma GCC unroll 3
      for (int j = 1; j < kRadix; ++j) turn(re[j * kStep], im[j * kStep], w[2 * j - 2], w[2 * j - 1]);
    };
    if (!kIsInverse && w != nullptr) turn_all();
    for (V* part : {re, im}) add_and_subtract(part[0], part[kRadix / 2 * kStep]);
    if constexpr (kRadix == 4) {
      for (V* part : {re, im}) add_and_subtract(part[kStep], part[3 * kStep]);
      // The differences combine as d0 ± i·d1, with the opposite sign in the inverse.
      const V plus_re = hn::Sub(re[2 * kStep], im[3 * kStep]);
      const V plus_im = hn::Add(im[2 * kStep], re[3 * kStep]);
      const V minus_re = hn::Add(re[2 * kStep], im[3 * kStep]);
      const V minus_im = hn::Sub(im[2 * kStep], re[3 * kStep]);
      for (V* part : {re, im}) {
        part[2 * kStep] = part[kStep];
        add_and_subtract(part[0], part[2 * kStep]);
      }
      re[kStep] = kIsInverse ? minus_re : plus_re;
      im[kStep] = kIsInverse ? minus_im : plus_im;
      re[3 * kStep] = kIsInverse ? plus_re : minus_re;
      im[3 * kStep] = kIsInverse ? plus_im : minus_im;
    }
    if (kIsInverse && w != nullptr) turn_all();
  }

  // One pass over factors of `length` numbers.
  template <int kRadix, bool kTurns>
  static HWY_NOINLINE void factors(const T* twiddles, int length, int size, T* HWY_RESTRICT re,
                                   T* HWY_RESTRICT im) {
    const D d;
    const ptrdiff_t step = length / kRadix;
    for (ptrdiff_t first = 0; first < size; first += length, twiddles += 2 * (kRadix - 1)) {
      V w[2 * (kRadix - 1)];
#pragma GCC unroll 6
      for (int j = 0; j < 2 * (kRadix - 1); ++j) w[j] = hn::Set(d, twiddles[j]);
      for (ptrdiff_t i = first; i < first + step; i += kLanes) {
        V r[kRadix];
        V m[kRadix];
#pragma GCC unroll 4
        for (int j = 0; j < kRadix; ++j) {
          r[j] = hn::Load(d, re + i + j * step);
          m[j] = hn::Load(d, im + i + j * step);
        }
        butterfly<kRadix, 1>(r, m, kTurns ? w : nullptr);
#pragma GCC unroll 4
        for (int j = 0; j < kRadix; ++j) {
          hn::Store(r[j], d, re + i + j * step);
          hn::Store(m[j], d, im + i + j * step);
        }
      }
    }
  }

  // The passes of one tile, from its factors of kLength vectors on.
  template <int kLength>
  static HWY_INLINE void tile_passes(const Bytes* tables, ptrdiff_t tile, V* HWY_RESTRICT re,
                                     V* HWY_RESTRICT im) {
    if constexpr (kLength > 1) {
      constexpr int kRadix = radix_for(kLength);
      constexpr int kStep = kLength / kRadix;
      constexpr int kTwiddles = 2 * (kRadix - 1);
      if (kIsInverse) tile_passes<kStep>(tables + 1, tile, re, im);
      const T* twiddles = tables->as<const T>().data() + tile * (kLanes / kLength) * kTwiddles * kLanes;
#pragma GCC unroll 8
      for (int first = 0; first < kLanes; first += kLength, twiddles += kTwiddles * kLanes) {
        V w[kTwiddles];
#pragma GCC unroll 6
        for (int j = 0; j < kTwiddles; ++j) w[j] = hn::Load(D(), twiddles + j * kLanes);
#pragma GCC unroll 8
        for (int i = first; i < first + kStep; ++i) butterfly<kRadix, kStep>(re + i, im + i, w);
      }
      if (!kIsInverse) tile_passes<kStep>(tables + 1, tile, re, im);
    }
  }

  static HWY_NOINLINE void tiles(const Bytes* tables, int size, T* HWY_RESTRICT re, T* HWY_RESTRICT im) {
    const D d;
    for (ptrdiff_t tile = 0; tile < size / (kLanes * kLanes);
         ++tile, re += kLanes * kLanes, im += kLanes * kLanes) {
      V r[kLanes];
      V m[kLanes];
      const auto load = [&](V * v, const T* from) __attribute__((always_inline)) {
        if (!kIsInverse) return load_transposed(d, v, [&](int i) { return from + i * kLanes; });
#pragma GCC unroll 16
        for (int i = 0; i < kLanes; ++i) v[i] = hn::Load(d, from + i * kLanes);
      };
      const auto store = [&](V * v, T * to) __attribute__((always_inline)) {
        if (kIsInverse) transpose(d, v);
#pragma GCC unroll 16
        for (int i = 0; i < kLanes; ++i) hn::Store(v[i], d, to + i * kLanes);
      };
      load(r, re);
      load(m, im);
      tile_passes<kLanes>(tables, tile, r, m);
      store(r, re);
      store(m, im);
    }
  }
};

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
