#pragma once

#include "kernels/cuda/points.h"
#include "kernels/cuda/sort.h"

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
  // The scratch memory that one query takes.
  static size_t bytes_per_query(const SearchPlan& plan);

  void run(const CudaStream& queue, const SearchView& view, const DeviceQueries& queries);
  void run(const CudaStream& queue, DeviceIndex& index, const DeviceQueries& queries) {
    run(queue, index.view(queries.scalar), queries);
  }

 private:
  void search_tree(const CudaStream& queue, const TreeView& tree, int k, const DeviceQueries& queries);
  // Returns the queries' indices sorted by leaf, or null if there are too few for their order to matter.
  const uint32_t* sorted_by_leaf(const CudaStream& queue, const TreeView& tree, const DeviceQueries& queries);
  template <class T>
  void search_dense(const CudaStream& queue, const SearchView& view, const DeviceQueries& queries);
  template <class T>
  void scan(const CudaStream& queue, const DenseView& dense, const T* padded, const DeviceQueries& queries);

  PooledMemory lists_;
  PairSorter sorter_;
  PooledMemory candidates_;
  PooledMemory counts_;
  PooledMemory padded_;
};

// Calls apply_ratio_test() on each row of `results`.
void test_ratios(const CudaStream& queue, double ratio, int k, std::span<double> results);

}  // namespace sig::cuda
