// A spline down many columns of f32, in one pass over them. A thread takes two columns, and keeps in
// registers what each stage of the reduction still needs of the rows before. The work is unrolled for a
// *chunk* of 32 rows, so that every such history is a ring with fixed indices.

#include <cuda_pipeline.h>

#include <algorithm>

#include "kernels/cuda/reduction.cuh"
#include "kernels/cuda/resample.h"

namespace sig::cuda {
namespace {

constexpr int kStages = kReductionStages<float>;
constexpr int kRows = 1 << kStages;
constexpr int kThreads = 2 * kWarp;
constexpr int kColumns = 2;  // Of a thread. They lie a warp apart.
constexpr int kGroup = 4;    // The rows that are loaded and reduced together.
// The groups that are on their way from global memory.
constexpr int kFetches = kRows / kGroup - 1;
// A chunk with more queries reads their taps from global memory.
constexpr int kHeldTaps = 4 * kRows;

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

__global__ void find_first_queries(RowTap<float>* taps, int64_t queries, int64_t* first_queries, int count) {
  struct Knots {
    const RowTap<float>* taps;
    __device__ int64_t operator[](int64_t j) const { return taps[j].knot(); }
  };
  const int64_t chunk = item_index();
  if (chunk == 0) taps[queries] = {UINT32_MAX, 0, 0, 0};  // No knot has this one.
  if (chunk <= count)
    first_queries[chunk] = last_not_above(Knots{taps}, queries, chunk * kRows - kQueryLag - 1) + 1;
}

// A number for each of a thread's columns.
struct Cells {
  float column[kColumns];

  __device__ Cells operator-(const Cells& other) const {
    return {column[0] - other.column[0], column[1] - other.column[1]};
  }
  __device__ Cells times(float weight) const { return {weight * column[0], weight * column[1]}; }
  __device__ Cells plus(float weight, const Cells& other) const {
    return {fma(weight, other.column[0], column[0]), fma(weight, other.column[1], column[1])};
  }
};

// A stage of the reduction, with its last inputs.
template <int kStage>
struct Stage {
  static constexpr int kFar = 1 << kStage;
  Cells ring[2 * kFar] = {};

  __device__ Cells reduce(const Cells& input, const Chunk& weights, int row) {
    Cells& oldest = ring[row % (2 * kFar)];
    const Cells output = ring[(row + kFar) % (2 * kFar)]
                             .plus(weights.below[kStage][row], oldest)
                             .plus(weights.above[kStage][row], input);
    oldest = input;
    return output;
  }
};

// Turns each row's values into the moments of the knot kRows before.
class Solver {
 public:
  __device__ Cells moments(const Cells& values, const Chunk& weights, int row) {
    const Cells rise = values - last_;
    Cells d = rise_.times(weights.left[row]).plus(weights.right[row], rise);
    last_ = values;
    rise_ = rise;
    d = stage0_.reduce(d, weights, row);
    d = stage1_.reduce(d, weights, row);
    d = stage2_.reduce(d, weights, row);
    d = stage3_.reduce(d, weights, row);
    return stage4_.reduce(d, weights, row).times(weights.scale[row]);
  }

 private:
  static_assert(kStages == 5);
  Cells last_ = {};
  Cells rise_ = {};
  Stage<0> stage0_;
  Stage<1> stage1_;
  Stage<2> stage2_;
  Stage<3> stage3_;
  Stage<4> stage4_;
};

// The values of a chunk. Each thread reads only what it has fetched itself.
using Values = float[kRows][kColumns][kThreads];

__device__ Cells read(const Values& values, int row) {
  return {values[row][0][threadIdx.x], values[row][1][threadIdx.x]};
}

// Only not-a-knot ends give taps with a shift.
template <bool kHasShifts>
__global__ void __launch_bounds__(kThreads, 4)
    thread_per_columns(ColumnsView<float> view, const RowTap<float>* taps, const Chunk* chunks,
                       const int64_t* first_queries, int count, int per_block, unsigned bands, Flags flags) {
  __shared__ Chunk weights[2];
  __shared__ RowTap<float> held[2][kHeldTaps];
  __shared__ Values values[2];
  const int me = threadIdx.x;
  const auto channels = static_cast<int>(view.channels());
  // The last warps overlap those before, and write the same results again.
  const int warp = blockIdx.x % bands * (kThreads / kWarp) + me / kWarp;
  const int channel = min(warp * kColumns * kWarp, channels - kColumns * kWarp) + me % kWarp;
  const int first = static_cast<int>(blockIdx.x / bands) * per_block;
  const int end = min(first + per_block, count);
  const int last_row = min(end * kRows, static_cast<int>(view.knots)) - 1;

  const float* const input = view.input + channel;
  const auto fetch_group = [&](Values& to, int place, int row) {
#pragma unroll
    for (int n = 0; n < kGroup; ++n) {
      const float* from = input + int64_t{min(row + n, last_row)} * channels;
      for (int c = 0; c < kColumns; ++c) __pipeline_memcpy_async(&to[place + n][c][me], from + c * kWarp, 4);
    }
    __pipeline_commit();
  };
  const auto fetch_weights = [&](int chunk, int64_t first_query, int64_t end_query) {
    for (int i = me; i < sizeof(Chunk) / 16; i += kThreads) {
      __pipeline_memcpy_async(reinterpret_cast<uint4*>(weights + chunk % 2) + i,
                              reinterpret_cast<const uint4*>(chunks + chunk) + i, 16);
    }
    for (int i = me; i < kHeldTaps && first_query + i <= end_query; i += kThreads)
      __pipeline_memcpy_async(&held[chunk % 2][i], taps + first_query + i, 16);
  };
  const auto first_query_of = [&](int chunk) { return first_queries[min(max(chunk, first), count)]; };

  int chunk = max(first - kWarmUp, 0);
  int64_t query = first_query_of(chunk);
  int64_t end_query = first_query_of(chunk + 1);
  int64_t next_end_query = first_query_of(chunk + 2);
  fetch_weights(chunk, query, end_query);
#pragma unroll 1
  for (int row = 0; row < kFetches * kGroup; row += kGroup)
    fetch_group(values[chunk % 2], row, chunk * kRows + row);

  Solver solver;
  Cells moments[2 * kGroup] = {};  // A ring.
  Cells left = {};
  Cells poison = {};
  float* out = view.output + query * channels + channel;
  for (; chunk < end; ++chunk) {
    __pipeline_wait_prior(kFetches - 1);
    __syncthreads();
    if (chunk + 1 < end) fetch_weights(chunk + 1, end_query, next_end_query);
    const RowTap<float>* next = end_query - query < kHeldTaps ? held[chunk % 2] : taps + query;
    RowTap<float> tap = *next;
    query = end_query;
    end_query = next_end_query;
    next_end_query = first_query_of(chunk + 3);
    Values& now = values[chunk % 2];
    Values& other = values[1 - chunk % 2];
    const auto first_place = static_cast<uint32_t>(chunk * kRows - kQueryLag) * 4;

#pragma unroll
    for (int group = 0; group < kRows; group += kGroup) {
      if (group > 0) __pipeline_wait_prior(kFetches - 1);
      Cells rights[kGroup];
#pragma unroll
      for (int row = group; row < group + kGroup; ++row) {
        rights[row % kGroup] = row > 0 ? read(other, row - 1) : read(now, kRows - 1);
        moments[row % (2 * kGroup)] = solver.moments(read(now, row), weights[chunk % 2], row);
      }
      fetch_group(group > 0 ? other : now, (group + kRows - kGroup) % kRows,
                  (chunk + 1) * kRows + group - kGroup);
#pragma unroll
      for (int row = group; row < group + kGroup; ++row) {
        const uint32_t place = first_place + 4 * row;
#pragma unroll 1
        while (kHasShifts ? tap.place - place < 3 : tap.place == place + 1) {
          const RowTap<float> coming = *++next;
          const auto moment = [&](int after) {
            const auto at = [&](int shift) {
              return moments[(row + 2 * kGroup - 2 + after + shift) % (2 * kGroup)];
            };
            return !kHasShifts || tap.place == place + 1 ? at(0) : tap.place == place ? at(-1) : at(1);
          };
          const Cells result = left.plus(tap.t, rights[row % kGroup] - left)
                                   .plus(tap.first, moment(0))
                                   .plus(tap.second, moment(1));
          poison = poison.plus(0, result);
          for (int c = 0; c < kColumns; ++c) out[c * kWarp] = result.column[c];
          out += channels;
          tap = coming;
        }
        left = rights[row % kGroup];
      }
    }
  }
  __pipeline_wait_prior(0);
  for (int c = 0; c < kColumns; ++c) {
    if (poison.column[c] != 0) raise(flags, channel + c * kWarp);
  }
}

}  // namespace

void DeviceResample::run_down(const CudaStream& queue, const ColumnsView<float>& view, RowTap<float>* taps,
                              const Flags& flags) {
  const auto count = static_cast<int>(divide_up(view.knots + kQueryLag, kRows));
  auto* chunks = spline_.reserve<Chunk>(count);
  auto* first_queries = first_queries_.reserve<int64_t>(count + 1);
  launch(plan_chunks, divide_up(int64_t{count + 1} * kRows, reduction_knots(kStages)), kReductionThreads, 0,
         queue, view, chunks, count);
  launch_items(find_first_queries, count + 1, queue, taps, view.queries, first_queries, count);
  // Each block repeats the warm-up, so only as many blocks are launched as can run at once.
  const auto bands = static_cast<unsigned>(divide_up(view.channels(), kColumns * kThreads));
  const auto kernel =
      view.rules.ends == Ends::not_a_knot ? thread_per_columns<true> : thread_per_columns<false>;
  const int64_t stretches = std::max<int64_t>(resident_blocks(kernel, kThreads, 0) / bands, 1);
  const auto per_block = static_cast<int>(divide_up(count, stretches));
  launch(kernel, divide_up(count, per_block) * bands, kThreads, 0, queue, view, taps, chunks, first_queries,
         count, per_block, bands, flags);
}

}  // namespace sig::cuda
