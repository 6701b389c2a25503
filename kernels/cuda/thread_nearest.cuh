#pragma once

#include <type_traits>

#include "kernels/points/nearest.h"

// A list of the nearest rows for each thread: in registers up to kSize, or with kSize 0 in device memory.
namespace sig::cuda {

template <int kSize>
__device__ auto make_nearest(int k, Neighbour* lists) {
  if constexpr (kSize > 0) {
    return FewNearest<kSize>(k);
  } else {
    return ManyNearest(k, lists + (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) * k);
  }
}

// Calls `body` with the constant kSmall or kLarge, whichever first holds `k`, or else with 0.
template <int kSmall, int kLarge, class Body>
void with_list_size(int k, const Body& body) {
  if (k <= kSmall) return body(std::integral_constant<int, kSmall>());
  if (k <= kLarge) return body(std::integral_constant<int, kLarge>());
  body(std::integral_constant<int, 0>());
}

}  // namespace sig::cuda
