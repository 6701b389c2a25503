#pragma once

#include <memory>

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"
#include "kernels/plan/job_stats.h"
#include "kernels/plan/regrid_plan.h"

namespace sig::cuda {

// A regrid plan in the memory of the current device.
class DeviceRegrid {
 public:
  DeviceRegrid(std::shared_ptr<const RegridPlan> plan, Scalar scalar);

  [[nodiscard]] const std::shared_ptr<const RegridPlan>& plan() const { return plan_; }

  template <class T>
  RowsView<T> view(const T* input, T* output, int64_t rows) const {
    RowsView<T> result = plan_->view(input, output, rows, knots_.get<double>(), grid_.get<double>());
    result.has_fast_path = plan_->has_weights() || probes_.size() > 0;
    return result;
  }

  // Whether a grid point is missing in every row.
  [[nodiscard]] bool has_missing_taps() const { return has_missing_taps_; }

  // The fast path. Raises a flag for each row that the general path must take. Only rows with their own knots
  // need `job_stats`.
  template <class T>
  void run(const CudaStream& queue, const RowsView<T>& view, const Flags& flags,
           JobStats* job_stats = nullptr) const;

 private:
  template <class T>
  void upload_weights(const CudaStream& queue);
  template <class T>
  void upload_probes(const CudaStream& queue);

  std::shared_ptr<const RegridPlan> plan_;
  DeviceMemory knots_;
  DeviceMemory grid_;
  DeviceMemory order_;
  DeviceMemory taps_;
  DeviceMemory bends_;
  DeviceMemory sweeps_;
  DeviceMemory tiles_;
  DeviceMemory probes_;
  bool has_missing_taps_ = false;
  unsigned tile_count_ = 0;
  int tile_size_ = 0;
};

}  // namespace sig::cuda
