#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "kernels/base/portable.h"

namespace sig {

// Converts a computed value to the output type. Integers round half to even and saturate, and NaN gives 0.
// Sets `is_clipped` if the value is out of range, in which case a float becomes infinite.
template <class Out, class T>
SIG_PORTABLE Out narrow(T value, bool& is_clipped) {
  if constexpr (std::is_floating_point_v<Out>) {
    const auto result = static_cast<Out>(value);
    is_clipped = std::isinf(result) && !std::isinf(value);
    return result;
  } else {
    constexpr auto kLeast = static_cast<T>(std::numeric_limits<Out>::min());
    constexpr auto kMost = static_cast<T>(std::numeric_limits<Out>::max());
    const T whole = std::rint(std::isnan(value) ? 0 : value);
    const T held = whole < kLeast ? kLeast : (whole > kMost ? kMost : whole);
    is_clipped = held != whole;
    return static_cast<Out>(held);
  }
}

}  // namespace sig
