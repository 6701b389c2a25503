#include "kernels/cuda/fir.h"

#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/launch.cuh"

namespace sig::cuda {
namespace {

constexpr int kWarp = 32;
constexpr int kWarps = 4;

// For few columns: a thread takes one number of the result, and the threads of a block of outputs read its
// weights side by side.
template <class T>
__global__ void thread_per_number(FirShape shape, const T* __restrict__ input, const T* __restrict__ weights,
                                  T* __restrict__ output, Flags flags) {
  const int j = item_index() % kFirBlock;
  const int64_t lane = item_index() / kFirBlock % shape.lanes;
  const int64_t block = item_index() / kFirBlock / shape.lanes;
  const int64_t row = shape.output_row(block, j);
  if (row < 0) return;
  const Progression start = shape.start_of(block);
  const T* values = input + shape.first_row(start) * shape.lanes + lane;
  const T* weight = weights + shape.first_weight(block) + j;
  T total = 0;
  for (int first = 0; first < shape.span; first += kFirTerms) {
    T sum = 0;
    for (int i = first; i < min(first + kFirTerms, shape.span); ++i)
      sum = fma(weight[i * kFirBlock], values[i * shape.lanes], sum);
    total += sum;
  }
  const T* left = input + start.after(j).whole * shape.lanes + lane;
  output[row * shape.lanes + lane] = settled(total, left[0], left[shape.lanes]);
  if (!isfinite(total)) raise(flags, 0);
}

// For many: a warp takes a block of outputs for a strip of columns, and a thread keeps the 16 sums of each of
// its kColumns in registers. A row then costs it a few loads, of which the weights are one broadcast for the
// warp, and 16 × kColumns multiply-adds. The warps of a thread block take neighbouring blocks, which share
// most of their rows.
template <class T, int kColumns>
__global__ void __launch_bounds__(kWarps* kWarp, 4)
    warp_per_block(FirShape shape, const T* __restrict__ input, const T* __restrict__ weights,
                   T* __restrict__ output, unsigned strips, Flags flags) {
  constexpr int kPacks = kFirBlock / Pack<T>::kSize;
  const int64_t block = int64_t{blockIdx.x / strips} * kWarps + threadIdx.y;
  if (block >= shape.blocks()) return;
  const auto lanes = static_cast<int>(shape.lanes);
  // The last strip ends at the last column. Where it overlaps the one before, it writes nothing.
  const int own_start = blockIdx.x % strips * kColumns * kWarp;
  const int lane = min(own_start, lanes - kColumns * kWarp) + threadIdx.x;
  const Progression start = shape.start_of(block);
  const T* values = input + shape.first_row(start) * lanes + lane;
  const auto* weight = reinterpret_cast<const Pack<T>*>(weights + shape.first_weight(block));

  bool is_spoiled = false;
  for (int first = 0; first < shape.span; first += kFirTerms) {
    Pack<T> sums[kColumns][kPacks] = {};
    const int terms = min(kFirTerms, shape.span - first);
#pragma unroll 4
    for (int i = 0; i < terms; ++i, values += lanes, weight += kPacks) {
      T value[kColumns];
      for (int c = 0; c < kColumns; ++c) value[c] = values[c * kWarp];
#pragma unroll
      for (int p = 0; p < kPacks; ++p) {
        const Pack<T> w = weight[p];
        for (int c = 0; c < kColumns; ++c) sums[c][p] = sums[c][p].plus(value[c], w);
      }
    }
    Progression at = start;
#pragma unroll
    for (int j = 0; j < kFirBlock; ++j, at.advance()) {
      const int64_t row = shape.output_row(block, j);
      if (row < 0) continue;
      T* out = output + row * lanes + lane;
      const T* left = input + at.whole * lanes + lane;
#pragma unroll
      for (int c = 0; c < kColumns; ++c) {
        if (lane + c * kWarp < own_start) continue;
        T total = sums[c][j / Pack<T>::kSize].lane[j % Pack<T>::kSize];
        if (first > 0) total += out[c * kWarp];
        if (first + terms == shape.span) total = settled(total, left[c * kWarp], left[lanes + c * kWarp]);
        out[c * kWarp] = total;
        is_spoiled |= !isfinite(total);
      }
    }
  }
  if (is_spoiled) raise(flags, 0);
}

}  // namespace

template <class T>
void fir(const Queue& queue, const FirShape& shape, const T* input, const T* weights, T* output,
         const Flags& flags) {
  if (shape.lanes < kWarp) {
    launch_items(thread_per_number<T>, shape.blocks() * kFirBlock * shape.lanes, queue, shape, input, weights,
                 output, flags);
    return;
  }
  constexpr int kMostColumns = Pack<T>::kSize;
  const bool is_wide = shape.lanes >= kMostColumns * kWarp;
  const auto strips = static_cast<unsigned>(divide_up(shape.lanes, (is_wide ? kMostColumns : 1) * kWarp));
  launch(is_wide ? warp_per_block<T, kMostColumns> : warp_per_block<T, 1>,
         divide_up(shape.blocks(), kWarps) * strips, dim3(kWarp, kWarps), 0, queue, shape, input, weights,
         output, strips, flags);
}

template void fir(const Queue&, const FirShape&, const float*, const float*, float*, const Flags&);
template void fir(const Queue&, const FirShape&, const double*, const double*, double*, const Flags&);

}  // namespace sig::cuda
