#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/runtime.h"

namespace sig::cuda {

// The general path, with the scratch memory of one queue.
class DeviceCurves {
 public:
  // Computes the curves that view.is_wanted(). `view` is a RowsView or a ColumnsView, with device pointers.
  template <class View>
  void run(const CudaStream& queue, const View& view, const uint8_t* flags, JobStats* job_stats);

 private:
  template <class View>
  void run_some(const CudaStream& queue, const View& view, int64_t first, int64_t count, const uint8_t* flags,
                JobStats* job_stats);

  DeviceMemory wanted_;
  DeviceMemory entries_;
  DeviceMemory tile_counts_;
  DeviceMemory knots_;
  DeviceMemory values_;
  DeviceMemory moments_;
};

}  // namespace sig::cuda
