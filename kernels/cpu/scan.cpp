#include "kernels/cpu/scan.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "kernels/device_bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sig::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// `times` must hold at least one vector of steps. The last vector may overlap the one before.
template <class D>
StepRange range_in(D d, std::span<const int64_t> times) {
  const size_t last = times.size() - 1 - hn::MaxLanes(d);
  auto least = hn::Set(d, StepRange().least);
  auto most = hn::Set(d, StepRange().most);
  const auto take = [&](size_t i) {
    const auto before = hn::LoadU(d, times.data() + i);
    const auto time = hn::LoadU(d, times.data() + i + 1);
    auto step = hn::Sub(time, before);
    step = hn::IfThenElse(hn::Lt(step, hn::Zero(d)), hn::Set(d, INT64_MAX), step);
    step = hn::IfThenElse(hn::Lt(time, before), hn::Set(d, -1), step);
    least = hn::Min(least, step);
    most = hn::Max(most, step);
  };
  for (size_t i = 0; i < last; i += hn::MaxLanes(d)) take(i);
  take(last);
  return {hn::GetLane(hn::MinOfLanes(d, least)), hn::GetLane(hn::MaxOfLanes(d, most))};
}

StepRange find_step_range(std::span<const int64_t> times) {
  if (times.size() > HWY_LANES(int64_t)) return range_in(hn::ScalableTag<int64_t>(), times);
  return times.size() > 1 ? range_in(hn::CappedTag<int64_t, 1>(), times) : StepRange();
}

// The compiler vectorises this loop. The counters are only as wide as T, so it counts in chunks.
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

template <class T>
const T* find_in(const T* first, const T* end) {
  const hn::ScalableTag<T> d;
  for (constexpr ptrdiff_t kLanes = hn::MaxLanes(d); end - first >= kLanes; first += kLanes) {
    const intptr_t lane = hn::FindFirstTrue(d, hn::Not(hn::IsFinite(hn::LoadU(d, first))));
    if (lane >= 0) return first + lane;
  }
  return std::find_if(first, end, [](T value) { return !std::isfinite(value); });
}

const float* find_f32(const float* first, const float* end) { return find_in(first, end); }
const double* find_f64(const double* first, const double* end) { return find_in(first, end); }

}  // namespace sig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig {

HWY_EXPORT(find_step_range);
HWY_EXPORT(count_f32);
HWY_EXPORT(count_f64);
HWY_EXPORT(find_f32);
HWY_EXPORT(find_f64);

StepRange step_range(std::span<const int64_t> times) { return HWY_DYNAMIC_DISPATCH(find_step_range)(times); }

uint64_t count_missing(SampleType type, const Bytes& values, cpu::Threads* threads) {
  if (!is_float(type.scalar) || values.size == 0 || is_on_device(values)) return 0;
  const auto count_in = [&](int64_t first, int64_t end) {
    const Bytes part{nullptr, values.data + first * type.size(), (end - first) * type.size()};
    return type.scalar == Scalar::f32 ? HWY_DYNAMIC_DISPATCH(count_f32)(part.as<const float>(), type.parts)
                                      : HWY_DYNAMIC_DISPATCH(count_f64)(part.as<const double>(), type.parts);
  };
  std::atomic<uint64_t> count = 0;
  cpu::share(threads, static_cast<int64_t>(values.size / type.size()), type.size(),
             [&](int64_t first, int64_t end) { count += count_in(first, end); });
  return count;
}

const float* find_not_finite(const float* first, const float* end) {
  return HWY_DYNAMIC_DISPATCH(find_f32)(first, end);
}
const double* find_not_finite(const double* first, const double* end) {
  return HWY_DYNAMIC_DISPATCH(find_f64)(first, end);
}

}  // namespace sig
#endif
