#pragma once

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"
#include "kernels/device_rows.h"

namespace sig::cuda {

// Whether an f32 filter of this span is for the tensor cores of the current device.
bool suits_tensor_cores(int span);
// Raises flag 0 if a result may be NaN or infinite.
void fir_on_tensor_cores(const CudaStream& queue, const DeviceFirJob& job, const DeviceScratch& scratch,
                         const Flags& flags);

}  // namespace sig::cuda
