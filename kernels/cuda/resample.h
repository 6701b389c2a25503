#pragma once

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"
#include "kernels/plan/columns_view.h"

namespace sig::cuda {

// The weights of one output row: y[knot] + t·(y[knot + 1] − y[knot]), and for a spline
// first·u[moment] + second·u[moment + 1].
template <class T>
struct alignas(16) RowTap {
  uint32_t place;  // The knot times 4, plus 1 + moment − knot.
  T t;
  T first;
  T second;

  [[nodiscard]] SIG_PORTABLE int knot() const { return static_cast<int>(place >> 2); }
  [[nodiscard]] SIG_PORTABLE int moment() const { return knot() + static_cast<int>(place & 3) - 1; }
};

// The fast path of resample, with the scratch memory of one queue.
class DeviceResample {
 public:
  // Raises a flag for each channel that gave a NaN or an infinity. The view must have fewer than 2^30 rows.
  template <class T>
  void run(const CudaStream& queue, const ColumnsView<T>& view, const Flags& flags);

 private:
  // The spline for many channels of f32, in one pass. `taps` has room for one more than the queries.
  void run_down(const CudaStream& queue, const ColumnsView<float>& view, RowTap<float>* taps,
                const Flags& flags);

  DeviceMemory bounds_;
  DeviceMemory taps_;
  DeviceMemory first_queries_;
  DeviceMemory spline_;  // The moments, or the weights of run_down().
};

}  // namespace sig::cuda
