#include "kernels/plan/fir_weights.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/plan/fir_weights.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/base/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// Interpolates each output's weights in vectors along the input rows, then transposes to [row][output].
template <class T>
void lay_out_block(const SincWeights& sinc, Progression& at, int span, T* HWY_RESTRICT to) {
  const hn::ScalableTag<T> d;
  constexpr int kLanes = hn::MaxLanes(d);
  const int64_t first_whole = at.whole;
  for (int first = 0; first < kFirBlock; first += kLanes) {
    const T* phases[kLanes][4];
    T shares[kLanes][4];
    for (int j = 0; j < kLanes; ++j, at.advance()) {
      const SincWeights::Mix mix = sinc.mix(at.position().fraction);
      for (int n = 0; n < 4; ++n) {
        phases[j][n] = reinterpret_cast<const T*>(mix.phases[n]) - (at.whole - first_whole);
        shares[j][n] = static_cast<T>(mix.shares[n]);
      }
    }
    for (ptrdiff_t row = 0; row < span; row += kLanes) {
      hn::Vec<decltype(d)> v[kLanes];
#pragma GCC unroll 16
      for (int j = 0; j < kLanes; ++j) {
        // Blending differences from one phase keeps the weights' sum at 1, however the shares were rounded.
        const auto base = hn::LoadU(d, phases[j][0] + row);
        auto change = hn::Zero(d);
        for (int n = 1; n < 4; ++n)
          change =
              hn::MulAdd(hn::Set(d, shares[j][n]), hn::Sub(hn::LoadU(d, phases[j][n] + row), base), change);
        v[j] = hn::Add(base, change);
      }
      transpose(d, v);
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) {
        if (row + i < span) hn::StoreU(v[i], d, to + (row + i) * kFirBlock + first);
      }
    }
  }
}

void lay_out_blocks(const SincWeights& sinc, Progression at, int span, int64_t blocks, std::byte* to) {
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t first = block * span * kFirBlock;
    sinc.scalar() == Scalar::f32 ? lay_out_block(sinc, at, span, reinterpret_cast<float*>(to) + first)
                                 : lay_out_block(sinc, at, span, reinterpret_cast<double*>(to) + first);
  }
}

int count_lanes(Scalar scalar) { return scalar == Scalar::f32 ? HWY_LANES(float) : HWY_LANES(double); }

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig {
namespace cpu {

HWY_EXPORT(lay_out_blocks);
HWY_EXPORT(count_lanes);

int lanes_now(Scalar scalar) { return HWY_DYNAMIC_DISPATCH(count_lanes)(scalar); }

}  // namespace cpu

int vector_lanes(Scalar scalar) { return cpu::lanes_now(scalar); }

void lay_out_weights(const SincWeights& sinc, Progression at, int span, int64_t blocks, std::byte* to) {
  using namespace cpu;  // NOLINT(google-build-using-namespace): Highway's macro takes a plain name.
  HWY_DYNAMIC_DISPATCH(lay_out_blocks)(sinc, at, span, blocks, to);
}

}  // namespace sig
#endif
