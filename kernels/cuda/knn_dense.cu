// Searches of dense rows. The exact scan goes in passes, each over seven times as many rows as all before it.
// The rows are shuffled, so a pass holds about 7 K rows that beat a query's worst so far. A filter finds
// them, and a warp ranks them.

#include "kernels/cuda/knn.h"
#include "kernels/cuda/knn_bins.cuh"
#include "kernels/cuda/knn_filters.cuh"

namespace sig::cuda {
namespace {

// Pads the queries with zeros to `stride` cells. An infinity becomes NaN, so its query finds no neighbours.
template <class T>
__global__ void pad_items(const T* from, int dimensions, int stride, int64_t count, T* to) {
  const int64_t i = item_index();
  if (i >= count) return;
  const int64_t column = i % stride;
  T value = column < dimensions ? from[i / stride * dimensions + column] : T{0};
  if constexpr (std::is_floating_point_v<T>) value = isfinite(value) ? value : T{NAN};
  to[i] = value;
}

// The second half of a pass: ranks each query's candidates. In the first pass, or if the candidates
// overflowed their list, it measures all the pass's rows instead.
template <class T>
__global__ void rank_by_warp(const Pass<T> pass, double* results) {
  extern __shared__ Neighbour shared_lists[];
  const unsigned warp = threadIdx.x / kWarp;
  const int64_t i = int64_t{blockIdx.x} * (blockDim.x / kWarp) + warp;
  if (i >= pass.query_count) return;
  const int k = pass.dense.k;
  Neighbour* kept = pass.lists + i * k;
  WarpList<Neighbour> nearest(shared_lists + warp * k, k, pass.first > 0 ? kept : nullptr);
  const int count = pass.first > 0 ? pass.counts[i] : INT_MAX;
  const bool takes_all = count > pass.capacity;
  const auto row_at = [&](int place) {
    return takes_all ? pass.first + place : pass.candidates[i * pass.capacity + place];
  };
  offer_rows(pass.dense, pass.queries + i * pass.dense.stride, takes_all ? pass.end - pass.first : count,
             row_at, nearest);

  if (pass.end == pass.dense.count) return write_result(nearest, k, results + i * 2 * k);
  __syncwarp();
  if (lane_index() == 0) pass.counts[i] = 0;
  for (int place = lane_index(); place < k; place += kWarp) kept[place] = nearest[place];
}

}  // namespace

template <class T>
void DeviceKnn::scan(const CudaStream& queue, const DenseView& dense, const T* padded,
                     const DeviceQueries& queries) {
  constexpr int kMostPassRows = 1 << 22;    // Keeps the number of blocks within 31 bits.
  const int capacity = 12 * dense.k + 160;  // Without ties, one query in a billion has more.
  Pass<T> pass{dense,
               padded,
               static_cast<int>(queries.count),
               0,
               std::min(static_cast<int>(divide_up(2 * dense.k, kWarp)) * kWarp, dense.count),
               lists_.reserve<Neighbour>(queries.count * dense.k),
               spare_.reserve<int>(queries.count),
               order_.reserve<int>(queries.count * capacity),
               capacity};
  const size_t bytes = dense.k * sizeof(Neighbour);
  const int warps = warps_per_block(bytes);
  for (;;) {
    launch(rank_by_warp<T>, divide_up(queries.count, warps), warps * kWarp, warps * bytes, queue, pass,
           queries.results);
    if (pass.end == dense.count) return;
    pass.first = pass.end;
    pass.end +=
        static_cast<int>(std::min<int64_t>({int64_t{7} * pass.end, kMostPassRows, dense.count - pass.end}));
    filter(queue, pass);
  }
}

template <class T>
void DeviceKnn::search_dense(const CudaStream& queue, DeviceIndex& index, const DeviceQueries& queries) {
  const DenseView& dense = index.dense(queries.scalar);
  const int64_t cells = queries.count * dense.stride;
  T* padded = padded_.reserve<T>(cells);
  launch_items(pad_items<T>, cells, queue, static_cast<const T*>(queries.cells), dense.dimensions,
               dense.stride, cells, padded);
  if (index.search() == NeighbourIndex::Search::scan) return scan(queue, dense, padded, queries);
  search_bins(queue, dense, index.bins(), padded, queries.count, queries.results);
}

void DeviceKnn::run(const CudaStream& queue, DeviceIndex& index, const DeviceQueries& queries) {
  if (queries.count == 0) return;
  if (index.search() == NeighbourIndex::Search::tree)
    return search_tree(queue, index.tree(), index.index()->k(), queries);
  if (queries.scalar == Scalar::u8) return search_dense<uint8_t>(queue, index, queries);
  queries.scalar == Scalar::f32 ? search_dense<float>(queue, index, queries)
                                : search_dense<double>(queue, index, queries);
}

}  // namespace sig::cuda
