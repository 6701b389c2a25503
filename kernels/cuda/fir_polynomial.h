#pragma once

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"
#include "kernels/device_rows.h"

// The work on filters whose weights are polynomials.
namespace sig::cuda {

// Runs a FilterForm::polynomial, on rows of any strides. Raises flag 0 if a result is NaN or infinite.
void fir_polynomial(const CudaStream& queue, const DeviceFirJob& job, const Flags& flags);
// Writes the weights of a `part` of the job, as blocks.
void lay_out_weights(const CudaStream& queue, const DeviceFirJob& job, const FirShape& part, void* blocks);

}  // namespace sig::cuda
