#pragma once

#include <array>

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"
#include "kernels/device_rows.h"

namespace sig::cuda {

// Runs a filter on dense rows in the device's memory. Raises flag 0 if a result may be NaN or infinite.
template <class T>
void fir(const CudaStream& queue, const FirShape& shape, FilterForm form, const T* input, const T* weights,
         T* output, std::array<DeviceMemory, 2>& scratch, const Flags& flags);

}  // namespace sig::cuda
