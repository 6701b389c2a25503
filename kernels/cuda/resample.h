#pragma once

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"
#include "kernels/plan/columns_view.h"

namespace sig::cuda {

// The fast path of resample, with the scratch memory of one queue.
class DeviceResample {
 public:
  // Raises a flag for each lane that gave a NaN or an infinity.
  template <class T>
  void run(const Queue& queue, const ColumnsView<T>& view, const Flags& flags);

 private:
  DeviceMemory taps_;
  DeviceMemory bends_;
  DeviceMemory moments_;
};

}  // namespace sig::cuda
