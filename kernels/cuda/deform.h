#pragma once

#include "kernels/cuda/runtime.h"
#include "kernels/points/graph_view.h"

namespace sig::cuda {

// Moves the points of `count` rows in place. All pointers are the device's; `lists` is scratch memory.
template <class T>
void deform(const CudaStream& queue, const GraphView& graph, const PointColumns& columns, T* rows,
            int64_t count, DeviceMemory& lists);

}  // namespace sig::cuda
