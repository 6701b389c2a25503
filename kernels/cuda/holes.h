#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"

// A spline that leaves a knot out is also the spline through all knots, once that knot has the value that the
// spline takes there. So where few cells are missing they are filled in, and the fast path does the rest.
namespace sig::cuda {

// Returns a copy of the input in `memory`, with the cells that can be filled; the others stay missing. Sets
// `flags.any` if a cell is missing. All pointers are the device's.
template <class T>
const T* fill_holes(const Queue& queue, const RowsView<T>& view, DeviceMemory& memory, const Flags& flags,
                    JobStats* job_stats);
template <class T>
const T* fill_holes(const Queue& queue, const ColumnsView<T>& view, DeviceMemory& memory, const Flags& flags,
                    JobStats* job_stats);

// The ends of columns are filled too, or one cell would send a whole column to the general path. This makes
// the results before a column's first sample and after its last missing again.
template <class T>
void blank_ends(const Queue& queue, const ColumnsView<T>& view);

}  // namespace sig::cuda
