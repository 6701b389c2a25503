#pragma once

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"
#include "kernels/plan/fir_view.h"

namespace sig::cuda {

// Runs a filter on the device's memory. Raises flag 0 if a result is NaN or infinite.
template <class T>
void fir(const CudaStream& queue, const FirShape& shape, const T* input, const T* weights, T* output,
         const Flags& flags);

}  // namespace sig::cuda
