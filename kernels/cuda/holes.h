#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"

// Adding a knot that lies on a spline does not change the spline. So if few cells are missing, they are
// filled with the spline's own values, and the fast path does the rest.
namespace sig::cuda {

// Returns a copy of the input in `memory`, with missing cells filled where possible. Sets `flags.any` if the
// input has a missing cell. All pointers are device pointers.
template <class T>
const T* fill_holes(const CudaStream& queue, const RowsView<T>& view, DeviceMemory& memory,
                    const Flags& flags, JobStats* job_stats);
template <class T>
const T* fill_holes(const CudaStream& queue, const ColumnsView<T>& view, DeviceMemory& memory,
                    const Flags& flags, JobStats* job_stats);

// Resets to NaN the results before a column's first sample and after its last. fill_holes() fills those ends
// too, since one missing cell would otherwise send the whole column to the general path.
template <class T>
void blank_ends(const CudaStream& queue, const ColumnsView<T>& view);
// The same for rows, where such results go by the rule for points outside the knots. Leaves flagged rows
// alone.
template <class T>
void restore_ends(const CudaStream& queue, const RowsView<T>& view, const Flags& flags, JobStats* job_stats);

}  // namespace sig::cuda
