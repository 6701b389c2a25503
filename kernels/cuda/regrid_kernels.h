#pragma once

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"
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
void regrid_linear(const Queue& queue, const RowsView<T>& view, const DeviceWeights<T>& weights,
                   const Flags& flags);

template <class T>
void regrid_spline(const Queue& queue, const RowsView<T>& view, const DeviceWeights<T>& weights,
                   const Flags& flags);

}  // namespace sig::cuda
