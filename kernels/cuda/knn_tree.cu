// The exact search in few dimensions. Each thread takes a query, and the queries are sorted by leaf, so that
// the threads of a warp read the same nodes.

#include <algorithm>

#include "kernels/cuda/knn.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/thread_nearest.cuh"

namespace sig::cuda {
namespace {

constexpr int kTreeBlock = 128;

__global__ void find_leaves(const __grid_constant__ TreeView tree, int levels, DeviceQueries queries,
                            uint32_t* leaves, uint32_t* order) {
  const int64_t i = item_index();
  if (i >= queries.count) return;
  const int64_t first = i * tree.dimensions;
  leaves[i] = queries.scalar == Scalar::f32
                  ? tree.leaf_near(static_cast<const float*>(queries.cells) + first, levels)
                  : tree.leaf_near(static_cast<const double*>(queries.cells) + first, levels);
  order[i] = static_cast<uint32_t>(i);
}

template <int kDimensions, int kSize>
__global__ void __launch_bounds__(kTreeBlock)
    search_by_thread(const __grid_constant__ TreeView tree, int k, DeviceQueries queries,
                     const uint32_t* order, Neighbour* lists) {
  int64_t i = int64_t{blockIdx.x} * kTreeBlock + threadIdx.x;
  if (i >= queries.count) return;
  if (order != nullptr) i = order[i];
  const int dimensions = kDimensions > 0 ? kDimensions : tree.dimensions;
  double query[kDimensions > 0 ? kDimensions : TreeView::kMostDimensions];
  bool is_finite = true;
  for (int axis = 0; axis < dimensions; ++axis) {
    const int64_t cell = i * dimensions + axis;
    query[axis] = queries.scalar == Scalar::f32 ? static_cast<const float*>(queries.cells)[cell]
                                                : static_cast<const double*>(queries.cells)[cell];
    is_finite = is_finite && isfinite(query[axis]);
  }
  auto nearest = make_nearest<kSize>(k, lists);
  if (is_finite) TreeSearch<kDimensions>(tree, query).run(nearest);
  nearest.sort();
  double* result = queries.results + i * 2 * k;
  nearest.each([=](int place, const Neighbour& neighbour) { write_neighbour(neighbour, place, k, result); });
}

}  // namespace

const uint32_t* DeviceKnn::sorted_by_leaf(const CudaStream& queue, const TreeView& tree,
                                          const DeviceQueries& queries) {
  const int count = static_cast<int>(queries.count);
  const int levels = std::min(tree.depth, 16);  // Two passes of the sort.
  if (count < 4096 || levels == 0) return nullptr;
  sorter_.reserve(count);
  launch_items(find_leaves, count, queue, tree, levels, queries, sorter_.keys(), sorter_.items());
  sorter_.sort(queue, levels);
  return sorter_.items();
}

void DeviceKnn::search_tree(const CudaStream& queue, const TreeView& tree, int k,
                            const DeviceQueries& queries) {
  const uint32_t* order = sorted_by_leaf(queue, tree, queries);
  with_list_size<4, 16>(k, [&](auto size) {
    constexpr int kSize = decltype(size)::value;
    launch(tree.dimensions == 3 ? search_by_thread<3, kSize> : search_by_thread<0, kSize>,
           divide_up(queries.count, kTreeBlock), kTreeBlock, 0, queue, tree, k, queries, order,
           kSize > 0 ? nullptr : lists_.reserve<Neighbour>(queries.count * k));
  });
}

}  // namespace sig::cuda
