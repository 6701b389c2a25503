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

  template <class T, class Knot = double>
  RowsView<T, Knot> view(const T* input, T* output, int64_t rows) const {
    return plan_->view<Knot>(input, output, rows, knots_.get<double>(), grid_.get<double>());
  }

  // Whether a grid point is missing in every row.
  [[nodiscard]] bool has_missing_taps() const { return has_missing_taps_; }

  // The fast path, for a plan with weights. Raises a flag for each row that it cannot do.
  template <class T>
  void run(const CudaStream& queue, const RowsView<T>& view, const Flags& flags) const;

 private:
  template <class T>
  void upload_weights(const CudaStream& queue);

  std::shared_ptr<const RegridPlan> plan_;
  DeviceMemory knots_;
  DeviceMemory grid_;
  DeviceMemory order_;
  DeviceMemory taps_;
  DeviceMemory bends_;
  DeviceMemory sweeps_;
  DeviceMemory tiles_;
  bool has_missing_taps_ = false;
  unsigned tile_count_ = 0;
  int tile_size_ = 0;
};

}  // namespace sig::cuda
