#pragma once

#include "kernels/cuda/launch.cuh"
#include "kernels/plan/spline.h"

namespace sig::cuda {

// A block solves a tile of this many knots, a thread for each. The outer 2^stages on either side only serve
// the rest.
constexpr int kReductionThreads = 512;

__host__ __device__ constexpr int reduction_knots(int stages) { return kReductionThreads - (2 << stages); }

// Lanes solved at a time: one sector of memory.
template <class T>
constexpr int kReductionLanes = 32 / sizeof(T);

// A weight of zero stands at an end or a gap, and must stop even an infinity.
template <class T>
__device__ T add_weighted(T sum, T weight, T value) {
  return weight == 0 ? sum : fma(weight, value, sum);
}

// Writes the moments of one tile of a signal by truncated cyclic reduction, for lanes `first_lane` to
// `end_lane`. Each comes from a fixed window of knots by fixed operations, so it has the same bits in every
// signal that holds that window. Values and moments have `pitch` lanes for each of `count` knots.
template <int kStages, class T, class Step>
__device__ void solve_tile(const Step& step, int64_t count, Ends ends, int64_t tile, const T* values,
                           T* moments, int64_t pitch, int64_t first_lane, int64_t end_lane) {
  constexpr int kHalo = 1 << kStages;
  constexpr int kLanes = kReductionLanes<T>;
  __shared__ double below[kReductionThreads];
  __shared__ double above[kReductionThreads];
  __shared__ T cells[kReductionThreads][kLanes + 1];  // The odd width spreads the knots over the banks.

  const int me = threadIdx.x;
  const int64_t first_knot = tile * reduction_knots(kStages) - kHalo;
  const auto lower = [me](int distance) { return max(me - distance, 0); };
  const auto upper = [me](int distance) { return min(me + distance, kReductionThreads - 1); };

  Equation equation = spline_equation(step, first_knot + me, ends);
  T own[kStages];
  T from_below[kStages];
  T from_above[kStages];
#pragma unroll
  for (int stage = 0; stage < kStages; ++stage) {
    below[me] = equation.below;
    above[me] = equation.above;
    __syncthreads();
    const int low = lower(1 << stage);
    const int high = upper(1 << stage);
    const Reduction r =
        reduce(equation.below, equation.above, below[low], above[low], below[high], above[high]);
    __syncthreads();
    own[stage] = static_cast<T>(r.own);
    from_below[stage] = static_cast<T>(r.from_below);
    from_above[stage] = static_cast<T>(r.from_above);
    equation.below = r.below;
    equation.above = r.above;
  }

  for (int64_t lane = first_lane; lane < end_lane; lane += kLanes) {
    const int width = static_cast<int>(min(end_lane - lane, int64_t{kLanes}));
    for (int i = me; i < kReductionThreads * width; i += kReductionThreads) {
      const int64_t knot = first_knot + i / width;
      cells[i / width][i % width] = knot >= 0 && knot < count ? values[knot * pitch + lane + i % width] : 0;
    }
    __syncthreads();
    T d[kLanes];
#pragma unroll
    for (int c = 0; c < kLanes; ++c) {
      if (c >= width) break;
      d[c] = add_weighted(T{0}, static_cast<T>(equation.left), cells[me][c] - cells[lower(1)][c]);
      d[c] = add_weighted(d[c], static_cast<T>(equation.right), cells[upper(1)][c] - cells[me][c]);
    }
#pragma unroll
    for (int stage = 0; stage <= kStages; ++stage) {
      __syncthreads();
#pragma unroll
      for (int c = 0; c < kLanes; ++c) {
        if (c < width) cells[me][c] = d[c];
      }
      __syncthreads();
      if (stage == kStages) break;
#pragma unroll
      for (int c = 0; c < kLanes; ++c) {
        if (c >= width) break;
        d[c] = add_weighted(own[stage] * d[c], from_below[stage], cells[lower(1 << stage)][c]);
        d[c] = add_weighted(d[c], from_above[stage], cells[upper(1 << stage)][c]);
      }
    }
    for (int i = kHalo * width + me; i < (kReductionThreads - kHalo) * width; i += kReductionThreads) {
      const int64_t knot = first_knot + i / width;
      if (knot < count) moments[knot * pitch + lane + i % width] = cells[i / width][i % width];
    }
    __syncthreads();
  }
}

}  // namespace sig::cuda
