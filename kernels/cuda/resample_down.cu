// A spline down many columns of f32, in one pass over them. A thread takes a column, 32 rows at a time, and
// keeps in registers what each stage of the reduction still needs of the rows before.

#include <cuda_pipeline.h>

#include <algorithm>

#include "kernels/cuda/reduction.cuh"
#include "kernels/cuda/resample.h"

namespace sig::cuda {
namespace {

constexpr int kStages = kReductionStages<float>;
constexpr int kRows = 1 << kStages;
constexpr int kThreads = 96;

// A chunk's moments lag kRows behind its values, and its queries two knots more, since a bend at an end uses
// the moments of the interval beside it.
constexpr int kQueryLag = kRows + 2;
// A block starts this many chunks early, since its first moments depend on them.
constexpr int kWarmUp = 3;

// What all columns share for 32 rows. Each array starts as many knots back as its result lags.
struct alignas(16) Chunk {
  float left[kRows];
  float right[kRows];
  float below[kStages][kRows];
  float above[kStages][kRows];
  float scale[kRows];
};

__global__ void __launch_bounds__(kReductionThreads)
    plan_chunks(ColumnsView<float> view, Chunk* chunks, int count) {
  const int64_t first_knot = int64_t{blockIdx.x} * reduction_knots(kStages) - 2 * kRows;
  const auto weights = weigh_knots<float, kStages>(view, first_knot, view.rules.ends);
  if (threadIdx.x < kRows || threadIdx.x >= kReductionThreads - kRows) return;
  const auto put = [&](int lag, size_t member, float weight) {
    const int64_t row = first_knot + threadIdx.x + lag;
    if (row < 0 || row / kRows >= count) return;
    reinterpret_cast<float*>(chunks + row / kRows)[member / sizeof(float) + row % kRows] = weight;
  };
  put(1, offsetof(Chunk, left), weights.left);
  put(1, offsetof(Chunk, right), weights.right);
#pragma unroll
  for (int stage = 0; stage < kStages; ++stage) {
    put(2 << stage, offsetof(Chunk, below) + stage * sizeof chunks->left, weights.below[stage]);
    put(2 << stage, offsetof(Chunk, above) + stage * sizeof chunks->left, weights.above[stage]);
  }
  put(kRows, offsetof(Chunk, scale), weights.scale);
}

__global__ void find_first_queries(const RowTap<float>* taps, int64_t queries, int64_t* first_queries,
                                   int count) {
  struct Knots {
    const RowTap<float>* taps;
    __device__ int64_t operator[](int64_t j) const { return taps[j].knot(); }
  };
  const int64_t chunk = item_index();
  if (chunk <= count)
    first_queries[chunk] = last_not_above(Knots{taps}, queries, chunk * kRows - kQueryLag - 1) + 1;
}

// Takes `d` through one stage. `kept` holds the last inputs of the chunk before.
template <int kFar>
__device__ void reduce_rows(float (&d)[kRows], float (&kept)[2 * kFar], const float* below,
                            const float* above) {
  float all[2 * kFar + kRows];
#pragma unroll
  for (int n = 0; n < 2 * kFar + kRows; ++n) all[n] = n < 2 * kFar ? kept[n] : d[n - 2 * kFar];
#pragma unroll
  for (int n = 0; n < kRows; ++n)
    d[n] = fma(above[n], all[n + 2 * kFar], fma(below[n], all[n], all[n + kFar]));
#pragma unroll
  for (int n = 0; n < 2 * kFar; ++n) kept[n] = all[kRows + n];
}

// With five blocks on a multiprocessor, registers spill, which halves the speed.
__global__ void __launch_bounds__(kThreads, 4)
    thread_per_column(ColumnsView<float> view, const RowTap<float>* taps, const Chunk* chunks,
                      const int64_t* first_queries, int count, int per_block, unsigned bands, Flags flags) {
  __shared__ Chunk weights[2];
  __shared__ RowTap<float> held[2][kThreads];
  __shared__ float values[2 * kRows + 1][kThreads];  // Row i is at (i + 2) modulo 64, and 64 repeats 0.
  __shared__ float moments[3 + kRows][kThreads];
  const int me = threadIdx.x;
  const auto channels = static_cast<int>(view.channels());
  const auto rows = static_cast<int>(view.knots);
  // Threads past the last channel repeat it.
  const int channel = min(static_cast<int>(blockIdx.x % bands) * kThreads + me, channels - 1);
  const int first_of_warp =
      min(static_cast<int>(blockIdx.x % bands) * kThreads + me / kRows * kRows, channels - 1);
  const int first = static_cast<int>(blockIdx.x / bands) * per_block;
  const int end = min(first + per_block, count);

  float y[kRows];
  const auto fetch = [&](int chunk, int64_t first_query) {
    const float* from = view.input + int64_t{chunk} * kRows * channels + channel;
    if (const int left = rows - chunk * kRows; left >= kRows) {
#pragma unroll
      for (int n = 0; n < kRows; ++n) y[n] = __ldg(from + n * channels);
    } else {
#pragma unroll
      for (int n = 0; n < kRows; ++n) y[n] = n < left ? __ldg(from + n * channels) : 0;
    }
    for (int i = me; i < sizeof(Chunk) / 16; i += kThreads) {
      __pipeline_memcpy_async(reinterpret_cast<uint4*>(weights + chunk % 2) + i,
                              reinterpret_cast<const uint4*>(chunks + chunk) + i, 16);
    }
    if (first_query + me < view.queries)
      __pipeline_memcpy_async(&held[chunk % 2][me], taps + first_query + me, 16);
    __pipeline_commit();
  };

  float before[2] = {};
  float kept1[2] = {};
  float kept2[4] = {};
  float kept4[8] = {};
  float kept8[16] = {};
  float kept16[32] = {};
  float last_moments[3] = {};
  float poison = 0;
  int chunk = max(first - kWarmUp, 0);
  int64_t query = first_queries[first];
  int64_t end_query = first_queries[max(chunk + 1, first)];
  fetch(chunk, query);
  for (; chunk < end; ++chunk) {
    __pipeline_wait_prior(0);
    __syncthreads();
    const Chunk& w = weights[chunk % 2];
    float d[kRows];
    float rise = before[1] - before[0];
    if (chunk % 2 == 0) values[2 * kRows][me] = before[0];
#pragma unroll
    for (int n = 0; n < kRows; ++n) {
      values[chunk % 2 * kRows + n][me] = before[0];
      d[n] = w.left[n] * rise;
      rise = y[n] - before[1];
      d[n] = fma(w.right[n], rise, d[n]);
      before[0] = before[1];
      before[1] = y[n];
    }
    const int64_t next_end_query = first_queries[min(max(chunk + 2, first), count)];
    // The next rows do not fit in registers, so each thread prefetches one line of them into L2.
    if (const int row = (chunk + 1) * kRows + me % kRows; row < min(end * kRows, rows))
      asm volatile("prefetch.global.L2 [%0];" ::"l"(view.input + int64_t{row} * channels + first_of_warp));
    reduce_rows<1>(d, kept1, w.below[0], w.above[0]);
    reduce_rows<2>(d, kept2, w.below[1], w.above[1]);
    reduce_rows<4>(d, kept4, w.below[2], w.above[2]);
    reduce_rows<8>(d, kept8, w.below[3], w.above[3]);
    reduce_rows<16>(d, kept16, w.below[4], w.above[4]);
#pragma unroll
    for (int n = 0; n < 3; ++n) moments[n][me] = last_moments[n];
#pragma unroll
    for (int n = 0; n < kRows; ++n) {
      const float moment = moments[3 + n][me] = w.scale[n] * d[n];
      if (n >= kRows - 3) last_moments[n - (kRows - 3)] = moment;
    }

    if (chunk + 1 < end) fetch(chunk + 1, end_query);

    const int first_moment = (chunk - 1) * kRows - 3;
    float* out = view.output + query * channels + channel;
    const auto draw = [&](const RowTap<float>* from, int64_t queries) {
#pragma unroll 4
      for (int j = 0; j < static_cast<int>(queries); ++j, out += channels) {
        const RowTap<float> tap = from[j];
        const float* value = &values[(tap.knot() + 2) % (2U * kRows)][me];
        const float line = fma(tap.t, value[kThreads] - value[0], value[0]);
        const float* moment = &moments[tap.moment() - first_moment][me];
        const float result = fma(tap.second, moment[kThreads], fma(tap.first, moment[0], line));
        poison = fma(0.0F, result, poison);
        *out = result;
      }
    };
    draw(held[chunk % 2], min(end_query - query, int64_t{kThreads}));
    draw(taps + query + kThreads, end_query - query - kThreads);
    query = end_query;
    end_query = next_end_query;
  }
  if (poison != 0) raise(flags, channel);
}

}  // namespace

void DeviceResample::run_down(const CudaStream& queue, const ColumnsView<float>& view,
                              const RowTap<float>* taps, const Flags& flags) {
  const auto count = static_cast<int>(divide_up(view.knots + kQueryLag, kRows));
  auto* chunks = spline_.reserve<Chunk>(count);
  auto* first_queries = first_queries_.reserve<int64_t>(count + 1);
  launch(plan_chunks, divide_up(int64_t{count + 1} * kRows, reduction_knots(kStages)), kReductionThreads, 0,
         queue, view, chunks, count);
  launch_items(find_first_queries, count + 1, queue, taps, view.queries, first_queries, count);
  // Each block repeats the warm-up, so only as many blocks are launched as can run at once.
  const auto bands = static_cast<unsigned>(divide_up(view.channels(), kThreads));
  const int64_t stretches = std::max<int64_t>(resident_blocks(thread_per_column, kThreads, 0) / bands, 1);
  const auto per_block = static_cast<int>(divide_up(count, stretches));
  launch(thread_per_column, divide_up(count, per_block) * bands, kThreads, 0, queue, view, taps, chunks,
         first_queries, count, per_block, bands, flags);
}

}  // namespace sig::cuda
