#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/base/portable.h"

namespace sig {

class Reporter;
enum class ColumnType : uint8_t;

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
  makima,
  smooth,
  average,
  median,
  deviation,
  count,
  first,
  last,
  increase,
};

// A spline's boundary condition.
enum class Ends : uint8_t { natural, not_a_knot, clamped };

// What a query beyond the first or last knot gives.
enum class Outside : uint8_t { missing, hold, zero, extrapolate };

// Where a method can be chosen: in regrid, in resample, or for single columns with `column-method`.
enum class Use : uint8_t { regrid, resample, column };

// How a method is computed.
enum class Family : uint8_t {
  pick,      // Takes one sample.
  line,      // Weights that depend on the knots alone.
  spline,    // Weights that depend on the knots alone, after a tridiagonal solve.
  hermite,   // A cubic between two knots, from a slope at each.
  rotation,  // On the sphere of quaternions.
  angle,     // The short way round a circle.
  filter,
  bin,
  area,
  smooth,  // The mean of the linear interpolant under a triangle.
};

// CPU time in nanoseconds, on one core in f32. `backend=auto` chooses by these figures.
struct MethodCost {
  double per_number = 0;
  double per_row = 0;
};

struct MethodTraits {
  // Bits of `flags`. The first three are in the order of Use.
  static constexpr unsigned kRegrid = 1;
  static constexpr unsigned kResample = 2;
  static constexpr unsigned kColumn = 4;
  static constexpr unsigned kComplex = 8;     // Accepts complex samples.
  static constexpr unsigned kBlends = 16;     // Blends samples, so quaternions get slerp instead.
  static constexpr unsigned kCpuKernel = 32;  // Has a SIMD kernel on the CPU.
  static constexpr unsigned kExact = 64;      // Integers stay integers, with all their digits.

  Method method;
  std::string_view name;
  Family family;
  unsigned flags;
  int reach = 1;  // Samples that a result needs on each side. For a spline, see spline_reach().
  MethodCost regrid_cost = {};
  MethodCost resample_cost = {};  // Zero for work that stays on the host.

  [[nodiscard]] constexpr bool has(unsigned flag) const { return (flags & flag) != 0; }
};

// In the order of Method. Add new methods last, since applications may have the numbers compiled in.
inline constexpr auto kMethods = [] {
  using T = MethodTraits;
  constexpr unsigned kInTime = T::kResample | T::kColumn;
  constexpr unsigned kAnywhere = T::kRegrid | kInTime;
  constexpr unsigned kFast = kAnywhere | T::kComplex | T::kCpuKernel;
  constexpr MethodCost kCheap = {0.4, 3};
  return std::to_array<T>({
      {Method::linear, "linear", Family::line, kFast | T::kBlends, 1, kCheap, kCheap},
      {Method::spline, "spline", Family::spline, kFast | T::kBlends, 0, {0.7, 0}, {4, 5}},
      {Method::previous, "previous", Family::pick, kFast | T::kExact, 1, kCheap, kCheap},
      {Method::nearest, "nearest", Family::pick, kFast | T::kExact, 1, kCheap, kCheap},
      {Method::pchip, "pchip", Family::hermite, kAnywhere | T::kBlends | T::kCpuKernel, 2, {6, 0}, {1.7, 10}},
      {Method::sinc, "sinc", Family::filter, kInTime | T::kComplex | T::kBlends, 1, {}, {3, 0}},
      {Method::mean, "mean", Family::bin, kInTime | T::kCpuKernel | T::kComplex | T::kBlends},
      {Method::sum, "sum", Family::bin, kInTime | T::kCpuKernel | T::kComplex | T::kExact},
      {Method::min, "min", Family::bin, kInTime | T::kCpuKernel | T::kExact},
      {Method::max, "max", Family::bin, kInTime | T::kCpuKernel | T::kExact},
      {Method::area, "area", Family::area, T::kRegrid | T::kComplex, 1, {2, 0}},
      {Method::slerp, "slerp", Family::rotation, T::kColumn},
      {Method::degrees, "degrees", Family::angle, T::kColumn},
      {Method::radians, "radians", Family::angle, T::kColumn},
      {Method::makima, "makima", Family::hermite, kAnywhere | T::kBlends, 3, {25, 0}, {25, 0}},
      {Method::smooth, "smooth", Family::smooth, kAnywhere | T::kComplex | T::kBlends, 1, {12, 0}},
      {Method::average, "average", Family::bin, kInTime | T::kComplex | T::kBlends},
      {Method::median, "median", Family::bin, kInTime},
      {Method::deviation, "std", Family::bin, kInTime},
      {Method::count, "count", Family::bin, kInTime},
      {Method::first, "first", Family::bin, kInTime | T::kComplex | T::kExact},
      {Method::last, "last", Family::bin, kInTime | T::kComplex | T::kExact},
      {Method::increase, "increase", Family::bin, kInTime},
  });
}();

constexpr const MethodTraits& traits_of(Method method) { return kMethods[static_cast<size_t>(method)]; }

// A bit for each method of a family. Device code can read this constant, but not the table.
template <Family kFamily>
inline constexpr uint64_t kMethodBits = [] {
  uint64_t bits = 0;
  for (const MethodTraits& traits : kMethods)
    bits |= traits.family == kFamily ? uint64_t{1} << static_cast<int>(traits.method) : 0;
  return bits;
}();

template <Family... kFamilies>
SIG_PORTABLE bool is_in(Method method) {
  return (((kMethodBits<kFamilies> | ...) >> static_cast<int>(method)) & 1) != 0;
}

// Whether the method's weights depend on the knots alone, which gives it a fast path on both backends.
SIG_PORTABLE bool has_fixed_weights(Method method) { return is_in<Family::line, Family::spline>(method); }
SIG_PORTABLE bool is_cubic(Method method) { return is_in<Family::spline, Family::hermite>(method); }
SIG_PORTABLE bool is_bin(Method method) { return is_in<Family::bin>(method); }
SIG_PORTABLE bool is_angle(Method method) { return is_in<Family::angle>(method); }

inline std::string_view name_of(Method method) { return traits_of(method).name; }
std::vector<std::string> method_names(Use use);
// Returns the output type of a column of `type`. For example, `sum` turns u32 into u64.
ColumnType result_type(Method method, ColumnType type);

// Throws Error if the samples are complex (`parts` is 2) and the method accepts only real ones.
void check_parts(Method method, int parts);

// The values of the options `ends` and `outside`, each in the order of its enum.
const std::vector<std::string>& ends_names();
const std::vector<std::string>& outside_names();

// `name` must be valid: these functions do not check it.
Method method_named(std::string_view name);
Ends ends_named(std::string_view name);
Outside outside_named(std::string_view name);

// A spline gets a warning if its longest step is more than this many times its shortest.
constexpr double kMostStepRatio = 100;
void warn_of_uneven_spline(Reporter& reporter);

}  // namespace sig
