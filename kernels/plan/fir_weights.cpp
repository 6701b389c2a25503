#include "kernels/plan/fir_weights.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/plan/fir_weights.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/base/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// Computes each output's weights in vectors along the input rows, then transposes to [row][output].
template <class T>
void lay_out_block(const Polynomials& layout, const T* table, Progression& at, int span, T* HWY_RESTRICT to) {
  const hn::ScalableTag<T> d;
  constexpr int kLanes = hn::MaxLanes(d);
  const int64_t first_whole = at.whole;
  const ptrdiff_t stride = layout.stride();
  for (int first = 0; first < kFirBlock; first += kLanes) {
    const T* terms[kLanes];
    T arguments[kLanes];
    for (int j = 0; j < kLanes; ++j, at.advance()) {
      const Polynomials::Place place = layout.place(at.position().fraction);
      terms[j] = table + place.first - (at.whole - first_whole);
      arguments[j] = static_cast<T>(place.argument);
    }
    for (ptrdiff_t row = 0; row < span; row += kLanes) {
      hn::Vec<decltype(d)> v[kLanes];
#pragma GCC unroll 16
      for (int j = 0; j < kLanes; ++j) {
        v[j] = hn::LoadU(d, terms[j] + (kDirectTerms - 1) * stride + row);
        for (int n = kDirectTerms - 2; n >= 0; --n)
          v[j] = hn::MulAdd(v[j], hn::Set(d, arguments[j]), hn::LoadU(d, terms[j] + n * stride + row));
      }
      transpose(d, v);
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) {
        if (row + i < span) hn::StoreU(v[i], d, to + (row + i) * kFirBlock + first);
      }
    }
  }
}

void lay_out_blocks(const Polynomials& layout, const void* table, Progression at, int span, Scalar scalar,
                    const Bytes& blocks) {
  const auto lay_out = [&]<class T>(std::span<T> to) {
    for (; !to.empty(); to = to.subspan(size_t{kFirBlock} * span))
      lay_out_block(layout, static_cast<const T*>(table), at, span, to.data());
  };
  scalar == Scalar::f32 ? lay_out(blocks.as<float>()) : lay_out(blocks.as<double>());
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

void lay_out_weights(cpu::Threads* threads, const Polynomials& layout, const void* table,
                     const Progression& at, int span, Scalar scalar, const Bytes& blocks) {
  using namespace cpu;  // NOLINT(google-build-using-namespace): Highway's macro takes a plain name.
  const size_t block_bytes = size_of(scalar) * span * kFirBlock;
  const auto lay_out = HWY_DYNAMIC_DISPATCH(lay_out_blocks);
  share(threads, static_cast<int64_t>(blocks.size / block_bytes), block_bytes,
        [&](int64_t first, int64_t end) {
          lay_out(layout, table, at.after(first * kFirBlock), span, scalar,
                  blocks.slice(first * block_bytes, (end - first) * block_bytes));
        });
}

}  // namespace sig
#endif
