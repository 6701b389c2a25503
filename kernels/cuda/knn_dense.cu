// Searches of dense rows. The exact scan goes in passes, each over seven times as many rows as all before it.
// The rows are shuffled, so a pass holds about 7 K rows that beat a query's worst so far. A filter finds
// them, and a warp ranks them.

#include "kernels/cuda/knn.h"
#include "kernels/cuda/knn_bins.cuh"
#include "kernels/cuda/knn_filters.cuh"

namespace sig::cuda {
namespace {

// Room for the candidates of one query in one pass. Without ties, one query in a billion has more.
constexpr int capacity_for(int k) { return 12 * k + 160; }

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

__global__ void test_each_ratio(double ratio, int64_t k, int64_t count, double* results) {
  if (item_index() < count) apply_ratio_test(ratio, k, results + item_index() * 2 * k);
}

}  // namespace

void test_ratios(const CudaStream& queue, double ratio, int k, std::span<double> results) {
  const auto count = static_cast<int64_t>(results.size()) / 2 / k;
  launch_items(test_each_ratio, count, queue, ratio, k, count, results.data());
}

template <class T>
void DeviceKnn::scan(const CudaStream& queue, const DenseView& dense, const T* padded,
                     const DeviceQueries& queries) {
  constexpr int kMostPassRows = 1 << 22;  // Keeps the number of blocks within 31 bits.
  const int capacity = capacity_for(dense.k);
  Pass<T> pass{dense,
               padded,
               static_cast<int>(queries.count),
               0,
               std::min(static_cast<int>(divide_up(2 * dense.k, kWarp)) * kWarp, dense.count),
               lists_.reserve<Neighbour>(queries.count * dense.k),
               counts_.reserve<int>(queries.count),
               candidates_.reserve<int>(queries.count * capacity),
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
void DeviceKnn::search_dense(const CudaStream& queue, const SearchView& view, const DeviceQueries& queries) {
  const DenseView& dense = view.dense;
  const int64_t cells = queries.count * dense.stride;
  T* padded = padded_.reserve<T>(cells);
  launch_items(pad_items<T>, cells, queue, static_cast<const T*>(queries.cells), dense.dimensions,
               dense.stride, cells, padded);
  if (view.search == Search::scan) return scan(queue, dense, padded, queries);
  search_bins(queue, dense, view.bins, padded, queries.count, queries.results);
}

size_t DeviceKnn::bytes_per_query(const SearchPlan& plan) {
  const size_t list = plan.k * sizeof(Neighbour);
  if (plan.search == Search::tree) return list + 4 * sizeof(uint32_t);
  return list + capacity_for(plan.k) * sizeof(int) +
         dense_stride(Scalar::f64, plan.dimensions) * sizeof(double);
}

void DeviceKnn::run(const CudaStream& queue, const SearchView& view, const DeviceQueries& queries) {
  if (queries.count == 0) return;
  if (view.search == Search::tree) return search_tree(queue, view.tree, view.k, queries);
  if (queries.scalar == Scalar::u8) return search_dense<uint8_t>(queue, view, queries);
  queries.scalar == Scalar::f32 ? search_dense<float>(queue, view, queries)
                                : search_dense<double>(queue, view, queries);
}

}  // namespace sig::cuda
