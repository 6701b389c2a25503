#include "kernels/cpu/copy.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/copy.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void stream_bytes(uint8_t* to, const uint8_t* from, size_t size) {
  const hn::ScalableTag<uint8_t> d;
  size_t i = 0;
  for (; hn::Lanes(d) > 1 && i + hn::Lanes(d) <= size; i += hn::Lanes(d))
    hn::Stream(hn::LoadU(d, from + i), d, to + i);
  std::copy(from + i, from + size, to + i);
  hwy::FlushStream();
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(stream_bytes);

void copy_past_cache(Threads& threads, std::byte* to, const std::byte* from, size_t size) {
  constexpr size_t kPage = 4096;
  threads.share(static_cast<int64_t>((size + kPage - 1) / kPage), kPage, [&](int64_t first, int64_t end) {
    const size_t start = first * kPage;
    HWY_DYNAMIC_DISPATCH(stream_bytes)
    (reinterpret_cast<uint8_t*>(to + start), reinterpret_cast<const uint8_t*>(from + start),
     std::min(end * kPage, size) - start);
  });
}

}  // namespace sig::cpu
#endif
