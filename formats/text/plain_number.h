#pragma once

#include <fast_float/fast_float.h>

#include <array>
#include <bit>
#include <cstring>

#include <algorithm>
#include <cmath>
#include "formats/text/chars.h"

// Fast parsers for plain numbers. Each returns the end of the number, or null to leave the cell to
// read_number().
namespace sig::csv {

constexpr auto kPowersOfTen = [] {
  std::array<int64_t, 19> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// Appends digits to `number`, eight at a time where it can.
[[gnu::always_inline]] inline const char* take_digits(const char* at, const char* end, uint64_t& number) {
  for (uint64_t word = 0; std::endian::native == std::endian::little && end - at >= 8; at += 8) {
    std::memcpy(&word, at, 8);
    word ^= 0x3030'3030'3030'3030;
    if (((word | (word + 0x7676'7676'7676'7676)) & 0x8080'8080'8080'8080) != 0) break;
    word = (word * (10 << 8 | 1) >> 8) & 0x00FF'00FF'00FF'00FF;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000'FFFF'0000'FFFF;
    number = number * 100'000'000 + (word * (uint64_t{10'000} << 32 | 1) >> 32);
  }
  while (is_digit(*at)) number = number * 10 + (*at++ - '0');
  return at;
}

// Parses a decimal of up to 19 digits into `ticks`, in units of 10^-scale.
[[gnu::always_inline]] inline const char* parse_time(const char* at, const char* end, char mark, int scale,
                                                     int64_t& ticks) {
  const bool is_negative = *at == '-';
  if (is_negative) ++at;
  uint64_t digits = 0;
  const char* stop = take_digits(at, end, digits);
  const int64_t whole = stop - at;
  int64_t decimals = 0;
  if (*stop == mark) {
    const char* const fraction = stop + 1;
    stop = take_digits(fraction, end, digits);
    decimals = stop - fraction;
  }
  const int64_t shift = scale - decimals;
  if (whole == 0 || whole + decimals > 19 || shift < 0 || shift > 18) return nullptr;
  if (__builtin_mul_overflow(digits, kPowersOfTen[shift], &ticks)) return nullptr;
  if (is_negative) ticks = -ticks;
  return stop;
}

template <class T>
[[gnu::noinline]] const char* parse_long_value(const char* at, const char* end, char mark, T& value) {
  if (*at == '+' && is_digit(at[1])) ++at;
  const auto result = fast_float::from_chars_advanced(
      at, end, value, fast_float::parse_options(fast_float::chars_format::general, mark));
  // An integer of 2^53 or more needs a residual, so it is left to read_number().
  const bool is_long_integer = std::is_same_v<T, double> && result.ptr - at > 15 &&
                               std::abs(value) >= 0x1p53 && std::all_of(at + 1, result.ptr, is_digit);
  return result.ec == std::errc() && !is_long_integer ? result.ptr : nullptr;
}

}  // namespace sig::csv
