#pragma once

#include "kernels/plan/regrid_plan.h"

namespace sig::cuda {

template <class T, int kParts>
struct alignas(sizeof(T) * kParts) Cell {
  T part[kParts];
};

template <class T>
__device__ T outside_value(int32_t knot) {
  return knot == kZeroTap ? T{0} : T{NAN};
}

// One knot of as many rows as fill 16 bytes, which is the widest access to shared memory.
template <class T>
struct alignas(16) Pack {
  static constexpr int kSize = 16 / sizeof(T);
  T lane[kSize];

  __device__ Pack operator-(const Pack& other) const {
    Pack result;
    for (int i = 0; i < kSize; ++i) result.lane[i] = lane[i] - other.lane[i];
    return result;
  }
  __device__ Pack times(T weight) const {
    Pack result;
    for (int i = 0; i < kSize; ++i) result.lane[i] = weight * lane[i];
    return result;
  }
  __device__ Pack plus(T weight, const Pack& other) const {
    Pack result;
    for (int i = 0; i < kSize; ++i) result.lane[i] = fma(weight, other.lane[i], lane[i]);
    return result;
  }
};

}  // namespace sig::cuda
