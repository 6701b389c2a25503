#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/base/portable.h"

namespace sig {

enum class Method : uint8_t {
  linear,
  spline,
  previous,
  nearest,
  pchip,
  sinc,
  mean,
  sum,
  min,
  max,
  area,
  slerp,
  degrees,
  radians,
};

enum class Ends : uint8_t { natural, not_a_knot, clamped };

// What a query beyond the first or last knot gives.
enum class Outside : uint8_t { missing, hold, zero, extrapolate };

// Where a method can be asked for.
enum class Use : uint8_t { regrid, resample, column };

// Whether its weights depend on the knots alone, which gives it a fast path.
SIG_PORTABLE bool has_fixed_weights(Method method) {
  return method == Method::linear || method == Method::spline;
}
constexpr bool is_bin(Method method) { return method >= Method::mean && method <= Method::max; }
SIG_PORTABLE bool is_angle(Method method) { return method == Method::degrees || method == Method::radians; }

std::string_view name_of(Method method);
std::vector<std::string> method_names(Use use);

// Throws Error if the method needs values that can be ordered, and they are complex.
void check_parts(Method method, int parts);

// The names are those of the flags. Each list is in the order of its enumeration.
const std::vector<std::string>& ends_names();
const std::vector<std::string>& outside_names();

// `name` must be one of those above.
Method method_named(std::string_view name);
Ends ends_named(std::string_view name);
Outside outside_named(std::string_view name);

// The warning for a spline whose steps differ more than this many times.
constexpr double kMostStepRatio = 100;
constexpr const char* kUnevenSpline =
    "the steps differ more than 100 times, so the spline may swing far beyond the values; --method pchip "
    "does not";

}  // namespace sig
