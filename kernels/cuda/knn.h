#pragma once

#include "kernels/cuda/points.h"

namespace sig::cuda {

// Queries on the device, row after row, and where their results go.
struct DeviceQueries {
  Scalar scalar;
  const void* cells;
  int64_t count;
  double* results;
};

// Runs searches, and keeps the scratch memory of one job.
class DeviceKnn {
 public:
  void run(const Queue& queue, DeviceIndex& index, const DeviceQueries& queries);

 private:
  void search_tree(const Queue& queue, const TreeView& tree, int k, const DeviceQueries& queries);
  // Null if there are too few for their order to matter.
  const uint32_t* sorted_by_leaf(const Queue& queue, const TreeView& tree, const DeviceQueries& queries);
  template <class T>
  void search_dense(const Queue& queue, DeviceIndex& index, const DeviceQueries& queries);
  template <class T>
  void scan(const Queue& queue, const DenseView& dense, const T* padded, const DeviceQueries& queries);

  DeviceMemory lists_;
  DeviceMemory order_;  // Of the queries for the tree; for the scan, the rows that may be nearer.
  DeviceMemory spare_;  // The sort's own; for the scan, how many such rows each query has.
  DeviceMemory padded_;
};

}  // namespace sig::cuda
