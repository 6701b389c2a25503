// Compiled once for each instruction set.
#if defined(SIG_CSV_BYTE_BITS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_CSV_BYTE_BITS_INL_H
#undef SIG_CSV_BYTE_BITS_INL_H
#else
#define SIG_CSV_BYTE_BITS_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sig::csv::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR
constexpr hn::Full128<uint8_t> kBytes;

HWY_INLINE auto load_bytes(const void* at) { return hn::LoadU(kBytes, static_cast<const uint8_t*>(at)); }

// Bit i is set if `mask` holds for byte i.
HWY_INLINE uint32_t bits_of(hn::Mask<hn::Full128<uint8_t>> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(kBytes, mask, reinterpret_cast<uint8_t*>(&bits));
  return static_cast<uint16_t>(bits);
}
#endif

}  // namespace sig::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
