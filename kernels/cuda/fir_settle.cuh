#pragma once

#include "kernels/plan/fir_view.h"

namespace sig::cuda {

// Whether a sum differs from the equal samples on either side by what could be rounding.
template <class T>
__device__ bool may_settle(T sum, T left, T right) {
  return left == right && sum != left &&
         std::abs(sum - left) <= kWorstRounding * kSumRounding<T> * std::abs(left);
}

// As settled(), and it also snaps a sum that is further off if its whole window is constant. `sample(0)` and
// `sample(1)` are the input on either side of the output.
template <class T, class Sample>
__device__ T settled_in_window(T sum, int half, const Sample& sample) {
  const T left = sample(0);
  const T right = sample(1);
  if (!may_settle(sum, left, right)) return sum;
  if (settled(sum, left, right) == left) return left;
#pragma unroll 1
  for (int distance = half - 1; distance > 0; --distance) {
    if (sample(-distance) != left || sample(1 + distance) != left) return sum;
  }
  return left;
}

}  // namespace sig::cuda
