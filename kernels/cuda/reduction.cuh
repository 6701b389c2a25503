#pragma once

#include "kernels/cuda/launch.cuh"
#include "kernels/methods/spline.h"

// The spline's equations, solved by the first stages of cyclic reduction.
namespace sig::cuda {

// A block takes a tile of this many knots, with a thread for each. The outer 2^stages knots on either side
// are a halo, and get no result.
constexpr int kReductionThreads = 512;

__host__ __device__ constexpr int reduction_knots(int stages) { return kReductionThreads - (2 << stages); }

// Channels solved at a time: one 32-byte sector of memory.
template <class T>
constexpr int kReductionChannels = 32 / sizeof(T);

// A zero weight marks an end or a gap. It must block even an infinity, which fma would turn into NaN.
template <class T>
__device__ T add_weighted(T sum, T weight, T value) {
  return weight == 0 ? sum : fma(weight, value, sum);
}

// A knot's moment starts as d = left·(y[i] − y[i−1]) + right·(y[i+1] − y[i]). Stage s adds
// below·d[i − 2^s] + above·d[i + 2^s], and the result is scaled once.
template <class T, int kStages>
struct KnotWeights {
  T left;
  T right;
  T below[kStages];
  T above[kStages];
  T scale;
};

// The weights of knot `first_knot` + threadIdx.x. The whole block calls it.
template <class T, int kStages, class Step>
__device__ KnotWeights<T, kStages> weigh_knots(const Step& step, int64_t first_knot, Ends ends) {
  constexpr int kMargin = kEndKnots + 1;
  __shared__ double steps[kMargin + kReductionThreads + kMargin];
  __shared__ double belows[kReductionThreads];  // `belows` and `aboves` are divided by the diagonal.
  __shared__ double aboves[kReductionThreads];
  __shared__ double inverses[kReductionThreads];
  const int me = threadIdx.x;
  for (int i = me; i < kReductionThreads + 2 * kMargin; i += kReductionThreads)
    steps[i] = step(first_knot - kMargin + i);
  __syncthreads();

  const double* h = steps + kMargin + me;
  bool is_inner = true;
  for (int k = -kEndKnots; k < kEndKnots; ++k) is_inner &= h[k] != 0;
  Equation e = is_inner ? inner_equation(h[-2], h[-1], h[0], h[1])
                        : spline_equation([h](int64_t k) { return h[k]; }, 0, ends);
  KnotWeights<T, kStages> weights{static_cast<T>(e.left), static_cast<T>(e.right)};
  double diagonal = 1;
  double inverse = 1;
#pragma unroll
  for (int stage = 0; stage < kStages; ++stage) {
    belows[me] = e.below * inverse;
    aboves[me] = e.above * inverse;
    inverses[me] = inverse;
    __syncthreads();
    const int low = max(me - (1 << stage), 0);
    const int high = min(me + (1 << stage), kReductionThreads - 1);
    weights.below[stage] = static_cast<T>(add_weighted(0.0, -e.below, inverses[low]));
    weights.above[stage] = static_cast<T>(add_weighted(0.0, -e.above, inverses[high]));
    diagonal = add_weighted(add_weighted(diagonal, -e.below, aboves[low]), -e.above, belows[high]);
    e.below = add_weighted(0.0, -e.below, belows[low]);
    e.above = add_weighted(0.0, -e.above, aboves[high]);
    inverse = 1 / diagonal;
    __syncthreads();
  }
  weights.scale = static_cast<T>(inverse);
  return weights;
}

// Writes one tile's moments for the channels [first_channel, end_channel). Each depends on a fixed window of
// knots through fixed operations, so it is bit-identical in every signal that holds that window.
// `place(knot)` is the index of the knot's channel 0 in `values` and `moments`, or negative if there is no
// such knot.
template <int kStages, class T, class Step, class Place>
__device__ void solve_tile(const Step& step, const Place& place, Ends ends, int64_t tile, const T* values,
                           T* moments, int64_t first_channel, int64_t end_channel) {
  constexpr int kHalo = 1 << kStages;
  constexpr int kLanes = kReductionChannels<T>;
  __shared__ int64_t places[kReductionThreads];
  __shared__ T cells[kReductionThreads][kLanes + 1];  // The odd width spreads the knots over the banks.

  const int me = threadIdx.x;
  const int64_t first_knot = tile * reduction_knots(kStages) - kHalo;
  const auto lower = [me](int distance) { return max(me - distance, 0); };
  const auto upper = [me](int distance) { return min(me + distance, kReductionThreads - 1); };
  places[me] = place(first_knot + me);
  const KnotWeights<T, kStages> weights = weigh_knots<T, kStages>(step, first_knot, ends);

  for (int64_t channel = first_channel; channel < end_channel; channel += kLanes) {
    const int width = static_cast<int>(min(end_channel - channel, int64_t{kLanes}));
    for (int i = me; i < kReductionThreads * width; i += kReductionThreads) {
      const int64_t at = places[i / width];
      cells[i / width][i % width] = at >= 0 ? values[at + channel + i % width] : 0;
    }
    __syncthreads();
    T d[kLanes];
#pragma unroll
    for (int c = 0; c < kLanes; ++c) {
      if (c >= width) break;
      d[c] = add_weighted(T{0}, weights.left, cells[me][c] - cells[lower(1)][c]);
      d[c] = add_weighted(d[c], weights.right, cells[upper(1)][c] - cells[me][c]);
    }
#pragma unroll
    for (int stage = 0; stage <= kStages; ++stage) {
      __syncthreads();
#pragma unroll
      for (int c = 0; c < kLanes; ++c) {
        if (c < width) cells[me][c] = stage == kStages ? weights.scale * d[c] : d[c];
      }
      __syncthreads();
      if (stage == kStages) break;
#pragma unroll
      for (int c = 0; c < kLanes; ++c) {
        if (c >= width) break;
        d[c] = add_weighted(d[c], weights.below[stage], cells[lower(1 << stage)][c]);
        d[c] = add_weighted(d[c], weights.above[stage], cells[upper(1 << stage)][c]);
      }
    }
    for (int i = kHalo * width + me; i < (kReductionThreads - kHalo) * width; i += kReductionThreads) {
      const int64_t at = places[i / width];
      if (at >= 0) moments[at + channel + i % width] = cells[i / width][i % width];
    }
    __syncthreads();
  }
}

}  // namespace sig::cuda
