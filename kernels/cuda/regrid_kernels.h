#pragma once

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"
#include "kernels/plan/job_stats.h"
#include "kernels/plan/regrid_plan.h"

namespace sig::cuda {

// The arrays of a RegridPlan, in device memory.
template <class T>
struct DeviceWeights {
  const Tap<T>* taps;
  const int32_t* order;  // Null if the taps are in the grid's order.
  const BendTap<T>* bends;
  const Sweep<T>* sweeps;
  const Tile* tiles;
  unsigned tile_count;
  int tile_size;  // The most knots or taps in a tile.
  int halo;
};

template <class T>
void regrid_linear(const CudaStream& queue, const RowsView<T>& view, const DeviceWeights<T>& weights,
                   const Flags& flags);

template <class T>
void regrid_spline(const CudaStream& queue, const RowsView<T>& view, const DeviceWeights<T>& weights,
                   const Flags& flags);

// Whether regrid_rows() can take the view: real rows that fit a block's shared memory, under linear or
// spline.
template <class T>
bool fits_regrid_rows(const RowsView<T>& view);

// Computes the rows that view.is_wanted(), each from its own samples. Afterwards only the rows that need the
// general path are flagged, and `job_stats->needs_mending` is set if there is one.
template <class T>
void regrid_rows(const CudaStream& queue, const RowsView<T>& view, const Flags& flags, JobStats* job_stats);

}  // namespace sig::cuda
