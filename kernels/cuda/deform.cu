#include "kernels/cuda/deform.h"

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/thread_nearest.cuh"

namespace sig::cuda {
namespace {

template <class T>
__device__ const T* copy_to_shared(const T* from, int count, double* to) {
  const int words = count * static_cast<int>(sizeof(T) / sizeof(double));
  for (int i = static_cast<int>(threadIdx.x); i < words; i += kBlock)
    to[i] = reinterpret_cast<const double*>(from)[i];
  return reinterpret_cast<const T*>(to);
}

// The threads of a warp read different nodes, which shared memory serves several times faster than the cache.
template <class T, int kSize>
__global__ void __launch_bounds__(kBlock)
    deform_by_thread(GraphView graph, const PointColumns columns, T* rows, int64_t count, bool shares,
                     Neighbour* lists) {
  extern __shared__ double shared_nodes[];
  if (shares) {
    graph.nodes = copy_to_shared(graph.nodes, graph.node_count, shared_nodes);
    double* behind = shared_nodes + graph.node_count * (sizeof(GraphNode) / sizeof(double));
    if (columns.has_normal()) graph.turns = copy_to_shared(graph.turns, 9 * graph.node_count, behind);
    __syncthreads();
  }
  for (int64_t i = item_index(); i < count; i += int64_t{gridDim.x} * kBlock) {
    auto nearest = make_nearest<kSize>(graph.neighbours + 1, lists);
    graph.deform(rows + i * columns.count, columns, nearest);
  }
}

}  // namespace

template <class T>
void deform(const CudaStream& queue, const GraphView& graph, const PointColumns& columns, T* rows,
            int64_t count, DeviceMemory& lists) {
  if (count == 0) return;
  const size_t node_bytes =
      graph.node_count * (sizeof(GraphNode) + (columns.has_normal() ? 9 * sizeof(double) : 0));
  const bool shares = node_bytes <= 48 << 10;
  const int k = graph.neighbours + 1;
  with_list_size<4, 8>(k, [&](auto size) {
    constexpr int kSize = decltype(size)::value;
    // Each block deforms many points, to amortise its copy of the nodes. Heaps take at most 128 MiB.
    const int64_t most_blocks = kSize > 0 ? 4096 : (128 << 20) / (sizeof(Neighbour) * kBlock * k);
    const int64_t blocks = std::min(divide_up(count, kBlock), most_blocks);
    launch(deform_by_thread<T, kSize>, blocks, kBlock, shares ? node_bytes : 0, queue, graph, columns, rows,
           count, shares, kSize > 0 ? nullptr : lists.reserve<Neighbour>(blocks * kBlock * k));
  });
}

template void deform(const CudaStream&, const GraphView&, const PointColumns&, float*, int64_t,
                     DeviceMemory&);
template void deform(const CudaStream&, const GraphView&, const PointColumns&, double*, int64_t,
                     DeviceMemory&);

}  // namespace sig::cuda
