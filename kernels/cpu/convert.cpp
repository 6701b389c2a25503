#include "kernels/cpu/convert.h"

#include <algorithm>
#include <atomic>

#include "kernels/plan/rounding.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/convert.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Plain loops, which the compiler turns into vectors for each instruction set.
HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void widen_range(Scalar from_scalar, const std::byte* from, bool to_double, void* to, int64_t first,
                 int64_t end);
uint64_t narrow_range(bool from_double, const void* from, Scalar to_scalar, std::byte* to, int64_t first,
                      int64_t end, bool& has_missing);

template <class In, class T>
void widen_loop(const In* HWY_RESTRICT from, T* HWY_RESTRICT to, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] = static_cast<T>(from[i]);
}

// narrow() to an integer type, vectorised by hand because the compiler does not do it. Converts only whole
// vectors, and returns the number of values converted.
template <class T, class Out>
int64_t round_vectors(const T* HWY_RESTRICT from, Out* HWY_RESTRICT to, int64_t count, uint32_t& clipped,
                      uint32_t& missing) {
  const hn::ScalableTag<T> d;
  const hn::Rebind<int32_t, decltype(d)> integers;
  const hn::Rebind<Out, decltype(d)> out;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto least = hn::Set(d, std::numeric_limits<Out>::min());
  const auto most = hn::Set(d, std::numeric_limits<Out>::max());
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    auto whole = hn::Round(hn::LoadU(d, from + i));
    if (HWY_UNLIKELY(!hn::AllTrue(d, hn::And(hn::Ge(whole, least), hn::Le(whole, most))))) {
      const auto is_missing = hn::IsNaN(whole);
      missing += hn::CountTrue(d, is_missing);
      clipped += hn::CountTrue(d, hn::Or(hn::Lt(whole, least), hn::Gt(whole, most)));
      whole = hn::Clamp(hn::IfThenZeroElse(is_missing, whole), least, most);
    }
    if constexpr (std::is_same_v<T, float>) {
      hn::StoreU(hn::DemoteTo(out, hn::ConvertTo(integers, whole)), out, to + i);
    } else if constexpr (sizeof(Out) == 4) {
      hn::StoreU(hn::DemoteTo(integers, whole), out, to + i);
    } else {
      hn::StoreU(hn::DemoteTo(out, hn::DemoteTo(integers, whole)), out, to + i);
    }
  }
  return i;
}

template <class T, class Out>
uint64_t narrow_loop(const T* HWY_RESTRICT from, Out* HWY_RESTRICT to, int64_t count, bool& has_missing) {
  uint32_t clipped = 0;  // A job has fewer than 2^32 scalars.
  uint32_t missing = 0;
  int64_t i = 0;
  if constexpr (std::is_integral_v<Out> && sizeof(Out) < sizeof(T))
    i = round_vectors(from, to, count, clipped, missing);
  for (; i < count; ++i) {
    bool is_clipped = false;
    to[i] = narrow<Out>(from[i], is_clipped);
    clipped += is_clipped ? 1 : 0;
    missing += std::isnan(from[i]) ? 1 : 0;
  }
  has_missing = std::is_integral_v<Out> && missing > 0;
  return clipped;
}

void widen_range(Scalar from_scalar, const std::byte* from, bool to_double, void* to, int64_t first,
                 int64_t end) {
  with_scalar(from_scalar, [&]<class In>(In) {
    const In* input = reinterpret_cast<const In*>(from) + first;
    if (to_double) return widen_loop(input, static_cast<double*>(to) + first, end - first);
    return widen_loop(input, static_cast<float*>(to) + first, end - first);
  });
}

uint64_t narrow_range(bool from_double, const void* from, Scalar to_scalar, std::byte* to, int64_t first,
                      int64_t end, bool& has_missing) {
  return with_scalar(to_scalar, [&]<class Out>(Out) {
    Out* output = reinterpret_cast<Out*>(to) + first;
    if (from_double)
      return narrow_loop(static_cast<const double*>(from) + first, output, end - first, has_missing);
    return narrow_loop(static_cast<const float*>(from) + first, output, end - first, has_missing);
  });
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(widen_range);
HWY_EXPORT(narrow_range);

template <class T>
void widen(Threads& threads, Scalar scalar, const std::byte* from, T* to, size_t count) {
  threads.share(static_cast<int64_t>(count), sizeof(T), [&](int64_t first, int64_t end) {
    HWY_DYNAMIC_DISPATCH(widen_range)(scalar, from, std::is_same_v<T, double>, to, first, end);
  });
}

template <class T>
void narrow_all(Threads& threads, const T* from, Scalar scalar, std::byte* to, size_t count,
                JobStats& job_stats) {
  std::atomic<uint64_t> clipped = 0;
  std::atomic<bool> any_missing = false;
  threads.share(static_cast<int64_t>(count), sizeof(T), [&](int64_t first, int64_t end) {
    bool has_missing = false;
    clipped += HWY_DYNAMIC_DISPATCH(narrow_range)(std::is_same_v<T, double>, from, scalar, to, first, end,
                                                  has_missing);
    if (has_missing) any_missing = true;
  });
  job_stats.clipped = clipped;
  if (any_missing)
    job_stats.first_missing = std::find_if(from, from + count, [](T v) { return std::isnan(v); }) - from;
}

template void widen(Threads&, Scalar, const std::byte*, float*, size_t);
template void widen(Threads&, Scalar, const std::byte*, double*, size_t);
template void narrow_all(Threads&, const float*, Scalar, std::byte*, size_t, JobStats&);
template void narrow_all(Threads&, const double*, Scalar, std::byte*, size_t, JobStats&);

}  // namespace sig::cpu
#endif
