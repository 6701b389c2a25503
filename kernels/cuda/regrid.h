#pragma once

#include <memory>

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"
#include "kernels/plan/regrid_plan.h"

namespace sig::cuda {

// A regrid plan in the memory of the current device.
class DeviceRegrid {
 public:
  DeviceRegrid(std::shared_ptr<const RegridPlan> plan, Scalar scalar);

  [[nodiscard]] const std::shared_ptr<const RegridPlan>& plan() const { return plan_; }

  template <class T>
  RowsView<T> view(const T* input, T* output, int64_t rows) const {
    return plan_->view(input, output, rows, knots_.get<double>(), grid_.get<double>());
  }

  // The fast path, for a plan with weights. Raises a flag for each row that gave a NaN or an infinity.
  template <class T>
  void run(const Queue& queue, const RowsView<T>& view, const Flags& flags) const;

 private:
  template <class T>
  void upload_weights(const Queue& queue);

  std::shared_ptr<const RegridPlan> plan_;
  DeviceMemory knots_;
  DeviceMemory grid_;
  DeviceMemory order_;
  DeviceMemory taps_;
  DeviceMemory bends_;
  DeviceMemory sweeps_;
  DeviceMemory tiles_;
  unsigned tile_count_ = 0;
  int tile_size_ = 0;
};

}  // namespace sig::cuda
