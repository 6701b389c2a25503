#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/runtime.h"

namespace sig::cuda {

// Converts `count` values of `scalar` to the compute type T. All pointers are device pointers.
template <class T>
void widen(const CudaStream& queue, Scalar scalar, const void* from, T* to, size_t count);

// Converts `count` values to `scalar` with narrow(), and reports clipped and missing ones in `job_stats`.
template <class T>
void narrow_all(const CudaStream& queue, const T* from, Scalar scalar, void* to, size_t count,
                JobStats* job_stats);

// Adds the number of NaNs among `count` f32 or f64 values to `total`.
void count_nans(const CudaStream& queue, Scalar scalar, const void* values, size_t count, uint64_t* total);

// Fails if this build has no kernels for the current device.
cudaError_t find_kernels();

}  // namespace sig::cuda
