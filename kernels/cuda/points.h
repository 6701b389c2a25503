#pragma once

#include <deque>
#include <map>

#include "kernels/cuda/runtime.h"
#include "kernels/points/graph.h"
#include "kernels/points/neighbour_index.h"

// Reference rows and graphs in the memory of the current device.
namespace sig::cuda {

// Owns device copies of host arrays. copy() returns once the upload is complete.
class DeviceArrays {
 public:
  template <class T>
  const T* copy(std::span<const T> values) {
    T* copied = memory_.emplace_back().reserve<T>(values.size());
    queue_.copy(copied, values.data(), values.size_bytes());
    queue_.wait();
    return copied;
  }
  template <class T>
  const T* copy(const std::vector<T>& values) {
    return copy(std::span(values));
  }

 private:
  CudaStream queue_;
  std::deque<DeviceMemory> memory_;
};

// The dense rows of a NeighbourIndex.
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

class DeviceIndex {
 public:
  explicit DeviceIndex(std::shared_ptr<const NeighbourIndex> index);

  [[nodiscard]] const std::shared_ptr<const NeighbourIndex>& index() const { return index_; }
  [[nodiscard]] NeighbourIndex::Search search() const { return search_; }
  [[nodiscard]] const TreeView& tree() const { return tree_; }
  [[nodiscard]] const BinsView& bins() const { return bins_; }
  // Returns the dense rows in `scalar`, and uploads them at first use.
  const DenseView& dense(Scalar scalar);

 private:
  std::shared_ptr<const NeighbourIndex> index_;
  NeighbourIndex::Search search_;
  DeviceArrays arrays_;
  TreeView tree_;
  BinsView bins_;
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
