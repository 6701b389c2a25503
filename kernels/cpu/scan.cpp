#include "kernels/cpu/scan.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Plain loops with no early exit, which the compiler turns into vectors for each instruction set.
HWY_BEFORE_NAMESPACE();
namespace sig::HWY_NAMESPACE {

StepRange find_step_range(std::span<const int64_t> times) {
  int64_t least = StepRange().least;
  int64_t most = StepRange().most;
  for (size_t i = 1; i < times.size(); ++i) {
    const auto wrapped =
        static_cast<int64_t>(static_cast<uint64_t>(times[i]) - static_cast<uint64_t>(times[i - 1]));
    const int64_t forward = wrapped < 0 ? INT64_MAX : wrapped;
    const int64_t step = times[i] < times[i - 1] ? -1 : forward;
    least = std::min(least, step);
    most = std::max(most, step);
  }
  return {least, most};
}

// The sums are as wide as the values, so they are taken in parts.
template <int kParts, class T>
uint64_t count_cells(std::span<const T> values) {
  uint64_t count = 0;
  for (size_t first = 0; first < values.size(); first += 1 << 30) {
    const T* cells = values.data() + first;
    const size_t size = std::min<size_t>(values.size() - first, 1 << 30) / kParts;
    hwy::MakeUnsigned<T> part = 0;
    for (size_t i = 0; i < size; ++i)
      part += std::isunordered(cells[i * kParts], cells[i * kParts + kParts - 1]) ? 1 : 0;
    count += part;
  }
  return count;
}

uint64_t count_f32(std::span<const float> values, int parts) {
  return parts == 1 ? count_cells<1>(values) : count_cells<2>(values);
}

uint64_t count_f64(std::span<const double> values, int parts) {
  return parts == 1 ? count_cells<1>(values) : count_cells<2>(values);
}

}  // namespace sig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig {

HWY_EXPORT(find_step_range);
HWY_EXPORT(count_f32);
HWY_EXPORT(count_f64);

StepRange step_range(std::span<const int64_t> times) { return HWY_DYNAMIC_DISPATCH(find_step_range)(times); }

uint64_t count_missing(SampleType type, const Bytes& values) {
  if (type.scalar == Scalar::f32)
    return HWY_DYNAMIC_DISPATCH(count_f32)(values.as<const float>(), type.parts);
  return type.scalar == Scalar::f64 ? HWY_DYNAMIC_DISPATCH(count_f64)(values.as<const double>(), type.parts)
                                    : 0;
}

bool has_missing(std::span<const float> values) { return HWY_DYNAMIC_DISPATCH(count_f32)(values, 1) > 0; }
bool has_missing(std::span<const double> values) { return HWY_DYNAMIC_DISPATCH(count_f64)(values, 1) > 0; }

}  // namespace sig
#endif
