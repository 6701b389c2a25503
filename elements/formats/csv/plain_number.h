#pragma once

#include <fast_float/fast_float.h>

#include <array>
#include <cstdint>
#include <limits>

#include "elements/formats/csv/cells.h"

// The usual cells of a clean file, parsed where they stand. Each function returns the end of the number, or
// null for a cell that takes more care.
namespace sig::csv {

template <class T, size_t N>
constexpr std::array<T, N> kPowersOfTen = [] {
  std::array<T, N> powers{1};
  for (size_t i = 1; i < N; ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

struct PlainDigits {
  uint64_t digits = 0;
  int64_t decimals = 0;
  bool negative = false;
};

// Up to 19 digits, with an optional minus and decimal mark.
inline const char* parse_digits(const char* at, char mark, PlainDigits& number) {
  number.negative = *at == '-';
  at += number.negative ? 1 : 0;
  const char* const start = at;
  uint64_t digits = 0;
  while (is_digit(*at)) digits = digits * 10 + (*at++ - '0');
  const int64_t whole = at - start;
  if (*at == mark) {
    const char* const fraction = ++at;
    while (is_digit(*at)) digits = digits * 10 + (*at++ - '0');
    number.decimals = at - fraction;
  }
  number.digits = digits;
  return whole == 0 || whole + number.decimals > 19 ? nullptr : at;
}

// As a count of 10^-scale.
inline const char* parse_plain_time(const char* at, char mark, int scale, int64_t& ticks) {
  PlainDigits number;
  const char* const stop = parse_digits(at, mark, number);
  const int64_t shift = scale - number.decimals;
  if (stop == nullptr || shift < 0 || shift > 18) return nullptr;
  if (__builtin_mul_overflow(number.digits, (kPowersOfTen<int64_t, 19>[shift]), &ticks)) return nullptr;
  if (number.negative) ticks = -ticks;
  return stop;
}

template <class T>
const char* parse_plain_value(const char* at, const char* end, char mark, T& value) {
  // Where T holds the digits and the power of ten exactly, one division rounds correctly.
  constexpr size_t kExactPowers = std::is_same_v<T, float> ? 11 : 19;
  PlainDigits number;
  const char* const stop = parse_digits(at, mark, number);
  if (stop != nullptr && (*stop | 0x20) != 'e' && number.digits >> std::numeric_limits<T>::digits == 0 &&
      number.decimals < int64_t{kExactPowers}) {
    // A branch on the sign would be mispredicted for every other value.
    constexpr std::array<T, 2> kSigns = {1, -1};
    value = static_cast<T>(static_cast<int64_t>(number.digits)) /
            kPowersOfTen<T, kExactPowers>[number.decimals] * kSigns[number.negative ? 1 : 0];
    return stop;
  }
  const auto result =
      fast_float::from_chars_advanced(at, end, value, fast_float::parse_options(fast_float::general, mark));
  return result.ec == std::errc() ? result.ptr : nullptr;
}

}  // namespace sig::csv
