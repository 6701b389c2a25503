#pragma once

#include "kernels/methods/method.h"

namespace sig::cpu {

// Whether the CPU has an interpolating method in vectors, for resample and for regrid. Any other is worked
// out by interpolate(), a query at a time.
constexpr bool is_vectorised(Method method) {
  return method == Method::linear || method == Method::spline || method == Method::previous ||
         method == Method::nearest || method == Method::pchip;
}

}  // namespace sig::cpu
