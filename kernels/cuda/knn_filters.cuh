#pragma once

// The first half of a pass of the exact scan: for each query, lists the rows that may be nearer than its
// worst so far. They are few, so nearly all the time goes into the arithmetic.

#include <cfloat>
#include <climits>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/warp_list.cuh"

namespace sig::cuda {

template <class T>
struct Pass {
  DenseView dense;
  const T* queries;
  int query_count;
  int first;  // The pass covers the dense rows [first, end). `first` is a multiple of 8.
  int end;
  Neighbour* lists;  // K for each query.
  int* counts;       // Each query's number of candidates, which may exceed `capacity`.
  int* candidates;
  int capacity;

  [[nodiscard]] __device__ double worst(int query) const {
    return lists[(int64_t{query} + 1) * dense.k - 1].square;
  }

  __device__ void add(int query, int row) const {
    if (query >= query_count || row >= end) return;
    const int place = atomicAdd(counts + query, 1);
    if (place < capacity) candidates[int64_t{query} * capacity + place] = row;
  }
};

// Floats: sums of squared differences in tiles, which are safe however far from the origin the rows are.
constexpr int kTileQueries = 64;
constexpr int kTileRows = 128;
constexpr int kTileDepth = 8;

// The most that a sum in T can be for a row whose true square is not above `square`.
template <class T>
__device__ T limit_for(double square, int stride) {
  if constexpr (std::is_same_v<T, double>) return square;
  return __double2float_ru(square * (1 + (stride + 4) * 0x1p-23) + FLT_MIN);
}

template <class T>
__global__ void __launch_bounds__(kBlock) filter_by_tile(const Pass<T> pass, int query_tiles) {
  struct alignas(16) Four {
    T cell[4];
  };
  struct alignas(16) Part {
    T cell[kTileDepth];
  };
  __shared__ Four tile[kTileDepth][(kTileQueries + kTileRows) / 4];  // The queries, then the rows.
  const int thread = static_cast<int>(threadIdx.x);
  const int first_query = static_cast<int>(blockIdx.x % query_tiles) * kTileQueries;
  const int first_row = pass.first + static_cast<int>(blockIdx.x / query_tiles) * kTileRows;
  const int stride = pass.dense.stride;
  const bool loads = thread < kTileQueries + kTileRows;
  const auto* parts = reinterpret_cast<const Part*>(
      thread < kTileQueries ? pass.queries + int64_t{min(first_query + thread, pass.query_count - 1)} * stride
                            : static_cast<const T*>(pass.dense.cells) +
                                  int64_t{min(first_row + thread - kTileQueries, pass.end - 1)} * stride);

  // A thread has four queries, and four rows from each half of the tile.
  const int across = thread % 16;
  const int down = thread / 16;
  T sums[4][8] = {};
  Part next = loads ? parts[0] : Part{};
  for (int part = 0; part < stride / kTileDepth; ++part) {
    __syncthreads();
    for (int d = 0; loads && d < kTileDepth; ++d) tile[d][thread / 4].cell[thread % 4] = next.cell[d];
    __syncthreads();
    if (loads && part + 1 < stride / kTileDepth) next = parts[part + 1];
#pragma unroll
    for (int d = 0; d < kTileDepth; ++d) {
      const Four queries = tile[d][down];
      const Four rows[2] = {tile[d][16 + across], tile[d][32 + across]};
#pragma unroll
      for (int i = 0; i < 32; ++i) {
        const T difference = rows[i % 8 / 4].cell[i % 4] - queries.cell[i / 8];
        sums[i / 8][i % 8] = fma(difference, difference, sums[i / 8][i % 8]);
      }
    }
  }
#pragma unroll
  for (int q = 0; q < 4; ++q) {
    const int query = first_query + 4 * down + q;
    const T limit = limit_for<T>(pass.worst(min(query, pass.query_count - 1)), stride);
#pragma unroll
    for (int r = 0; r < 8; ++r) {
      if (sums[q][r] <= limit) pass.add(query, first_row + r / 4 * (kTileRows / 2) + 4 * across + r % 4);
    }
  }
}

template <class T>
void filter(const CudaStream& queue, const Pass<T>& pass) {
  const auto query_tiles = static_cast<int>(divide_up(pass.query_count, kTileQueries));
  launch(filter_by_tile<T>, query_tiles * divide_up(pass.end - pass.first, kTileRows), kBlock, 0, queue, pass,
         query_tiles);
}

// Bytes: exact products on the tensor cores. |q − r|² ≤ worst where q·r − |r|²/2 ≥ (|q|² − worst)/2.
constexpr int kProductTiles = 8;  // Tiles of eight queries that a warp keeps in registers.
constexpr int kProductBlock = 128;
constexpr int kProductQueries = kProductBlock / kWarp * kProductTiles * 8;

// A lane's quarter of a row. Column order does not affect a dot product, so each lane loads whole words.
struct Fragment {
  unsigned word[8];

  static __device__ Fragment of(const uint8_t* cells, int row) {
    const auto* words = reinterpret_cast<const uint4*>(cells + int64_t{row} * kByteStride);
    const uint4 a = words[lane_index() % 4];
    const uint4 b = words[4 + lane_index() % 4];
    return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
  }
};

// Eight queries times eight rows, over 16 columns. Lane 4g + t gives query g and row g, and sums query g with
// the rows 2t and 2t + 1. Every GPU that CUDA 13 supports has this shape.
__device__ inline void multiply_add(unsigned queries, unsigned rows, int2& sums) {
  asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+r"(sums.x), "+r"(sums.y)
      : "r"(queries), "r"(rows));
}

__device__ inline int least_product(const Fragment& query, double worst) {
  unsigned square = 0;
  for (const unsigned word : query.word) square = __dp4a(word, word, square);
  square += __shfl_xor_sync(kAllLanes, square, 1);
  square += __shfl_xor_sync(kAllLanes, square, 2);
  return isfinite(worst) ? (static_cast<int>(square) - static_cast<int>(worst)) >> 1 : INT_MIN;
}

static __global__ void __launch_bounds__(kProductBlock)
    filter_by_product(const Pass<uint8_t> pass, int query_blocks, int rows_per_block) {
  const int warp_query =
      static_cast<int>(blockIdx.x % query_blocks * kProductQueries + threadIdx.x / kWarp * kProductTiles * 8);
  if (warp_query >= pass.query_count) return;
  const int group = lane_index() / 4;
  const int pair = lane_index() % 4;
  Fragment queries[kProductTiles];
  int least[kProductTiles];
#pragma unroll
  for (int t = 0; t < kProductTiles; ++t) {
    const int query = min(warp_query + 8 * t + group, pass.query_count - 1);
    queries[t] = Fragment::of(pass.queries, query);
    least[t] = least_product(queries[t], pass.worst(query));
  }

  const auto* cells = static_cast<const uint8_t*>(pass.dense.cells);
  const auto* halves = reinterpret_cast<const int2*>(pass.dense.half_squares);
  const int first = pass.first + static_cast<int>(blockIdx.x / query_blocks) * rows_per_block;
  const int end = first + min(rows_per_block, pass.end - first);
  Fragment next = Fragment::of(cells, min(first + group, end - 1));
  int2 next_halves = halves[first / 2 + pair];
  for (int row = first; row < end; row += 8) {
    const Fragment rows = next;
    int2 sums[kProductTiles];
    for (int2& sum : sums) sum = next_halves;
    if (row + 8 < end) {
      next = Fragment::of(cells, min(row + 8 + group, end - 1));
      next_halves = halves[row / 2 + 4 + pair];
    }
#pragma unroll
    for (int i = 0; i < 8 * kProductTiles; ++i)
      multiply_add(queries[i % kProductTiles].word[i / kProductTiles], rows.word[i / kProductTiles],
                   sums[i % kProductTiles]);
    bool is_any = false;
#pragma unroll
    for (int t = 0; t < kProductTiles; ++t) is_any |= max(sums[t].x, sums[t].y) >= least[t];
    if (is_any) {
#pragma unroll
      for (int t = 0; t < kProductTiles; ++t) {
        if (sums[t].x >= least[t]) pass.add(warp_query + 8 * t + group, row + 2 * pair);
        if (sums[t].y >= least[t]) pass.add(warp_query + 8 * t + group, row + 2 * pair + 1);
      }
    }
    __syncwarp();
  }
}

inline void filter(const CudaStream& queue, const Pass<uint8_t>& pass) {
  const auto query_blocks = static_cast<int>(divide_up(pass.query_count, kProductQueries));
  // Enough blocks to fill a GPU several times, each long enough to repay loading its queries.
  const int rows = pass.end - pass.first;
  const auto rows_per_block =
      static_cast<int>(std::clamp<int64_t>(int64_t{rows} * query_blocks / 4096 / 8 * 8, 64, 4096));
  launch(filter_by_product, query_blocks * divide_up(rows, rows_per_block), kProductBlock, 0, queue, pass,
         query_blocks, rows_per_block);
}

}  // namespace sig::cuda
