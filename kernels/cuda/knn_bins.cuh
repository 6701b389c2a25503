#pragma once

// Best-bin-first search, with a warp for each query. A queue for each thread would make the warp diverge, so
// the lanes keep one queue together, and then measure 32 rows at a time.

#include <cfloat>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/warp_list.cuh"

namespace sig::cuda {

struct Bin {
  static constexpr uint32_t kNone = UINT32_MAX;

  float key = INFINITY;
  uint32_t node = kNone;

  __device__ bool operator<(const Bin& other) const {
    return key < other.key || (key == other.key && node < other.node);
  }
};

// Projects the query onto the tree's axes. Lane i returns coordinate i.
template <class T>
__device__ float project(const BinsView& bins, const T* query, int dimensions) {
  static_assert(BinTree::kMostAxes == kWarp);
  float sum = 0;
  for (int first = 0; first < dimensions; first += kWarp) {
    const int own = min(first + lane_index(), dimensions - 1);
    const auto value = static_cast<float>((query[own] - bins.centre[own]) * bins.scale);
    const int count = min(kWarp, dimensions - first);
#pragma unroll 8
    for (int c = 0; c < count; ++c)
      sum =
          fmaf(__shfl_sync(kAllLanes, value, c), bins.axes[(int64_t{first} + c) * kWarp + lane_index()], sum);
  }
  return sum;
}

// Only as many nodes can matter as there are leaves left to check, so the queue shares its memory with the
// leaves that have been found.
__device__ inline void find_bins(const BinsView& bins, float coordinate, WarpList<Bin>& queue) {
  const uint32_t first_leaf = 1U << bins.depth;
  queue.insert({0, 1});
  for (int found = 0; found < bins.leaves && queue[found].node != Bin::kNone; ++found) {
    Bin bin = queue[found];
    while (bin.node < first_leaf) {
      const Cut cut = bins.cuts[bin.node];
      const float past = __shfl_sync(kAllLanes, coordinate, cut.axis) - cut.value;
      bin.node = 2 * bin.node + (past > 0 ? 1 : 0);
      // The key of a query that is very far away overflows, but it still gets its rows.
      const Bin other{fminf(fmaf(past, past, bin.key), FLT_MAX), bin.node ^ 1};
      if (other < queue[bins.leaves - 1]) queue.insert(other, found + 1);
    }
    __syncwarp();
    if (lane_index() == 0) queue[found] = bin;
    __syncwarp();
  }
}

template <class T>
__global__ void search_bins_by_warp(const DenseView dense, const BinsView bins, const T* queries,
                                    int64_t count, double* results) {
  extern __shared__ Neighbour shared_lists[];
  const unsigned warps = blockDim.x / kWarp;
  const unsigned warp = threadIdx.x / kWarp;
  const int64_t i = int64_t{blockIdx.x} * warps + warp;
  if (i >= count) return;
  const T* query = queries + i * dense.stride;
  WarpList<Bin> queue(reinterpret_cast<Bin*>(shared_lists + warps * dense.k) + warp * bins.leaves,
                      bins.leaves);
  find_bins(bins, project(bins, query, dense.dimensions), queue);

  WarpList<Neighbour> nearest(shared_lists + warp * dense.k, dense.k);
  const auto row_at = [&](int place) {
    const uint32_t node = queue[place / bins.leaf_size].node;
    if (node == Bin::kNone) return -1;
    const int32_t* starts = bins.leaf_starts + (node - (1U << bins.depth));
    const int row = starts[0] + place % bins.leaf_size;
    return row < starts[1] ? row : -1;
  };
  offer_rows(dense, query, bins.leaves * bins.leaf_size, row_at, nearest);
  write_result(nearest, dense.k, results + i * 2 * dense.k);
}

template <class T>
void search_bins(const CudaStream& queue, const DenseView& dense, const BinsView& bins, const T* queries,
                 int64_t count, double* results) {
  const size_t bytes = dense.k * sizeof(Neighbour) + bins.leaves * sizeof(Bin);
  const int warps = warps_per_block(bytes);
  launch(search_bins_by_warp<T>, divide_up(count, warps), warps * kWarp, warps * bytes, queue, dense, bins,
         queries, count, results);
}

}  // namespace sig::cuda
