#pragma once

#include <deque>
#include <map>

#include "kernels/cuda/runtime.h"
#include "kernels/points/graph.h"
#include "kernels/points/neighbour_index.h"

// Reference rows and graphs in the memory of the current device.
namespace sig::cuda {

// As DeviceMemory, but from the pool of allocate_on_device(), which spares a short search its cudaMalloc. Any
// stream may get the memory next, so its kernels must have finished before it grows or is destroyed.
class PooledMemory {
 public:
  template <class T>
  T* reserve(size_t count) {
    grow(count * sizeof(T));
    return get<T>();
  }
  template <class T>
  [[nodiscard]] T* get() const {
    return reinterpret_cast<T*>(memory_.data);
  }

 private:
  void grow(size_t size);

  Bytes memory_;
};

// Waits for a stream at the end of a scope, also after an exception. Declare it after the PooledMemory that
// the stream's kernels use.
class WaitAtEnd {
 public:
  explicit WaitAtEnd(const CudaStream& queue) : queue_(queue) {}
  WaitAtEnd(const WaitAtEnd&) = delete;
  WaitAtEnd& operator=(const WaitAtEnd&) = delete;
  ~WaitAtEnd() { static_cast<void>(cudaStreamSynchronize(queue_.get())); }

 private:
  const CudaStream& queue_;
};

// Owns arrays on the device.
class DeviceArrays {
 public:
  template <class T>
  T* make(size_t count) {
    return memory_.emplace_back().reserve<T>(count);
  }
  // Returns once the upload is complete.
  template <class Values>
  auto copy(const CudaStream& queue, const Values& values) {
    auto* copied = make<typename Values::value_type>(values.size());
    queue.copy(copied, values.data(), values.size() * sizeof *copied);
    queue.wait();
    return copied;
  }

 private:
  std::deque<PooledMemory> memory_;
};

// Dense rows; see search_plan.h.
struct DenseView {
  const void* cells = nullptr;
  const int32_t* rows = nullptr;
  // For u8: minus half of each row's squared length, rounded up, for a multiple of 8 rows.
  const int32_t* half_squares = nullptr;
  int count = 0;
  int dimensions = 0;
  int stride = 0;
  int k = 0;
};

struct BinsView {
  const double* centre = nullptr;
  double scale = 1;
  const float* axes = nullptr;
  const Cut* cuts = nullptr;
  const int32_t* leaf_starts = nullptr;
  int depth = 0;
  int leaf_size = 0;
  int leaves = 0;  // Leaves that each query checks.
};

// What one search reads. Only the members for its kind are set.
struct SearchView {
  Search search = Search::tree;
  int k = 1;
  TreeView tree = {};
  DenseView dense = {};
  BinsView bins = {};
};

// A copy of a NeighbourIndex.
class DeviceIndex {
 public:
  explicit DeviceIndex(std::shared_ptr<const NeighbourIndex> index);

  [[nodiscard]] const std::shared_ptr<const NeighbourIndex>& index() const { return index_; }
  // For queries of the type `scalar`. Dense rows of that type are uploaded at first use.
  SearchView view(Scalar scalar);

 private:
  DenseView upload_dense(Scalar scalar);

  std::shared_ptr<const NeighbourIndex> index_;
  CudaStream queue_;
  DeviceArrays arrays_;
  SearchView view_;
  std::map<Scalar, DenseView> dense_;
};

class DeviceGraph {
 public:
  explicit DeviceGraph(std::shared_ptr<const Graph> graph);

  [[nodiscard]] const std::shared_ptr<const Graph>& graph() const { return graph_; }
  [[nodiscard]] const GraphView& view() const { return view_; }

 private:
  std::shared_ptr<const Graph> graph_;
  DeviceArrays arrays_;
  GraphView view_;
};

}  // namespace sig::cuda
