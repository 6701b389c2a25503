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
  void run(const CudaStream& queue, DeviceIndex& index, const DeviceQueries& queries);

 private:
  void search_tree(const CudaStream& queue, const TreeView& tree, int k, const DeviceQueries& queries);
  // Returns the queries' indices sorted by leaf, or null if there are too few for their order to matter.
  const uint32_t* sorted_by_leaf(const CudaStream& queue, const TreeView& tree, const DeviceQueries& queries);
  template <class T>
  void search_dense(const CudaStream& queue, DeviceIndex& index, const DeviceQueries& queries);
  template <class T>
  void scan(const CudaStream& queue, const DenseView& dense, const T* padded, const DeviceQueries& queries);

  DeviceMemory lists_;
  DeviceMemory order_;  // Tree: the order of the queries. Scan: each query's candidate rows.
  DeviceMemory spare_;  // Tree: the sort's scratch memory. Scan: each query's number of candidates.
  DeviceMemory padded_;
};

}  // namespace sig::cuda
