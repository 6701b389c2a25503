#include "formats/binary/npy_dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "kernels/base/error.h"
#include "kernels/base/rational.h"

namespace sig {
namespace {

constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

template <class Integer>
std::optional<size_t> from_integers(const Bytes& cells, const Bytes& into) {
  const auto from = cells.as<const Integer>();
  const auto to = into.as<double>();
  for (size_t i = 0; i < from.size(); ++i) {
    to[i] = static_cast<double>(from[i]);
    if (std::abs(to[i]) >= 0x1p53 && static_cast<Int128>(to[i]) != from[i]) return i;
  }
  return std::nullopt;
}

std::optional<size_t> from_bools(const Bytes& cells, const Bytes& into) {
  std::ranges::transform(cells.as<const uint8_t>(), into.as<float>().begin(),
                         [](uint8_t cell) { return cell != 0 ? 1.0F : 0.0F; });
  return std::nullopt;
}

// IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
float half_to_float(uint16_t half) {
  const uint32_t exponent = (half >> 10U) & 31U;
  const uint32_t fraction = half & 1023U;
  const uint32_t wide_exponent = exponent == 31 ? 255 : exponent + (127 - 15);
  const float size = exponent == 0 ? static_cast<float>(fraction) * 0x1p-24F
                                   : std::bit_cast<float>(wide_exponent << 23U | fraction << 13U);
  return half >= 0x8000 ? -size : size;
}

std::optional<size_t> from_halves(const Bytes& cells, const Bytes& into) {
  std::ranges::transform(cells.as<const uint16_t>(), into.as<float>().begin(), half_to_float);
  return std::nullopt;
}

struct Known {
  std::string_view code;
  size_t size;
  SampleType type;
  std::optional<size_t> (*convert)(const Bytes&, const Bytes&) = nullptr;
};

constexpr std::array<Known, 14> kKnown = {{
    {"u1", 1, {Scalar::u8}},
    {"i1", 1, {Scalar::i8}},
    {"u2", 2, {Scalar::u16}},
    {"i2", 2, {Scalar::i16}},
    {"i4", 4, {Scalar::i32}},
    {"f4", 4, {Scalar::f32}},
    {"f8", 8, {Scalar::f64}},
    {"c8", 8, {Scalar::f32, 2}},
    {"c16", 16, {Scalar::f64, 2}},
    {"b1", 1, {Scalar::f32}, from_bools},
    {"f2", 2, {Scalar::f32}, from_halves},
    {"u4", 4, {Scalar::f64}, from_integers<uint32_t>},
    {"i8", 8, {Scalar::f64}, from_integers<int64_t>},
    {"u8", 8, {Scalar::f64}, from_integers<uint64_t>},
}};

std::string_view what_it_holds(std::string_view code) {
  if (code.starts_with('O')) return "Python objects";
  if (code.starts_with('U') || code.starts_with('S')) return "text";
  if (code.starts_with('M') || code.starts_with('m')) return "dates or durations";
  return "no supported kind of number";
}

template <class Word, class Swap>
void swap_each(const Bytes& cells, Swap swap) {
  for (Word& word : cells.as<Word>()) word = swap(word);
}

}  // namespace

Dtype::Dtype(const std::string& description) {
  std::string_view code = description;
  if (code.find_first_of("<>|=") == 0) {
    swapped_ = (code[0] == '<' || code[0] == '>') && code[0] != kNativeOrder;
    code.remove_prefix(1);
  }
  const auto* known = std::ranges::find(kKnown, code, &Known::code);
  if (known == kKnown.end()) {
    throw Error("the dtype '{:.40}' holds {}; save the array as numbers, with astype(float)", description, what_it_holds(code));
  }
  size_ = known->size;
  type_ = known->type;
  convert_ = known->convert;
}

std::string Dtype::describe(SampleType type) {
  const auto* known = std::ranges::find(kKnown, type, &Known::type);
  if (known == kKnown.end()) {
    throw Error("npy has no type for complex integers ({}); give `output-type=cf32`", type.name());
  }
  return (known->size == 1 ? '|' : kNativeOrder) + std::string(known->code);
}

void Dtype::make_native(const Bytes& cells) const {
  if (!swapped_) return;
  const size_t word = size_ / type_.parts;
  if (word == 2) swap_each<uint16_t>(cells, [](uint16_t w) { return __builtin_bswap16(w); });
  if (word == 4) swap_each<uint32_t>(cells, [](uint32_t w) { return __builtin_bswap32(w); });
  if (word == 8) swap_each<uint64_t>(cells, [](uint64_t w) { return __builtin_bswap64(w); });
}

}  // namespace sig
