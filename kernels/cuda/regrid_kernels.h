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

// A query for rows with their own knots. `high` is the largest T at or below it, and `low` the remainder.
template <class T>
struct alignas(16) Probe {
  T high;
  T low;
  int32_t column;
};

// Two rows and their results must fit the shared memory that every GPU gives a block.
constexpr size_t kInlineBytes = 48 << 10;

template <class T>
constexpr size_t inline_row_bytes(int64_t knots, int64_t queries) {
  return (2 * knots + queries) * sizeof(T) + sizeof(int);
}

// Linear interpolation of real rows with their own knots. `probes` must be sorted by `high`.
template <class T>
void regrid_inline(const CudaStream& queue, const RowsView<T>& view, const Probe<T>* probes,
                   const Flags& flags, JobStats* job_stats);

}  // namespace sig::cuda
