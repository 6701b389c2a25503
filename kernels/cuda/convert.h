#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/runtime.h"

namespace sig::cuda {

// `count` scalars into the type that they are computed in. All pointers are the device's.
template <class T>
void widen(const Queue& queue, Scalar scalar, const void* from, T* to, size_t count);

// `count` computed values into the output's type.
template <class T>
void narrow_all(const Queue& queue, const T* from, Scalar scalar, void* to, size_t count,
                JobStats* job_stats);

// Fails if this build has no kernels for the current device.
cudaError_t find_kernels();

}  // namespace sig::cuda
