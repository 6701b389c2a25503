#include "formats/text/text_scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/text/text_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sig::csv::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

int64_t count_line_ends(const uint8_t* text, size_t size) {
  const hn::ScalableTag<uint8_t> d;
  const auto feed = hn::Set(d, '\n');
  size_t count = 0;
  size_t i = 0;
  for (; i + hn::Lanes(d) < size; i += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(d, text + i);
    const auto is_lone_return = hn::AndNot(hn::LoadU(d, text + i + 1) == feed, bytes == hn::Set(d, '\r'));
    count += hn::CountTrue(d, hn::Or(bytes == feed, is_lone_return));
  }
  for (; i < size; ++i)
    count += text[i] == '\n' || (text[i] == '\r' && (i + 1 == size || text[i + 1] != '\n')) ? 1 : 0;
  return static_cast<int64_t>(count);
}

// The compiler turns this loop into vectors.
uint8_t all_bits(const uint8_t* text, size_t size) {
  uint8_t bits = 0;
  for (size_t i = 0; i < size; ++i) bits |= text[i];
  return bits;
}

}  // namespace sig::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::csv {

HWY_EXPORT(count_line_ends);
HWY_EXPORT(all_bits);

int64_t count_lines(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(count_line_ends)(reinterpret_cast<const uint8_t*>(text.data()), text.size());
}

bool is_ascii(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(all_bits)(reinterpret_cast<const uint8_t*>(text.data()), text.size()) < 0x80;
}

}  // namespace sig::csv
#endif
