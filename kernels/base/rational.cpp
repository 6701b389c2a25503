#include "kernels/base/rational.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/base/error.h"

namespace sig {
namespace {

[[noreturn]] void overflow() {
  throw Error("a time or rate is too large, or has too many digits, for exact arithmetic");
}

Int128 times(Int128 a, Int128 b) {
  Int128 product = 0;
  if (__builtin_mul_overflow(a, b, &product)) overflow();
  return product;
}

Int128 plus(Int128 a, Int128 b) {
  Int128 sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) overflow();
  return sum;
}

// std::gcd takes no 128-bit integers in standard C++.
Int128 gcd(Int128 a, Int128 b) {
  if (a == 1 || b == 1) return 1;
  // Most values are small, and a division of 128 bits is slow.
  constexpr Int128 kSmall = INT64_MAX;
  if (a >= -kSmall && a <= kSmall && b >= -kSmall && b <= kSmall)
    return std::gcd(static_cast<int64_t>(a), static_cast<int64_t>(b));
  while (b != 0) a = std::exchange(b, a % b);
  return a < 0 ? -a : a;
}

Int128 reduced(Int128 value, Int128 divisor) { return divisor == 1 ? value : value / divisor; }

std::optional<Rational> parse_decimal(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  int exponent = 0;
  if (const size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    std::string_view power = text.substr(mark + 1);
    if (power.starts_with('+')) power.remove_prefix(1);
    const auto [end, failure] = std::from_chars(power.begin(), power.end(), exponent);
    if (failure != std::errc() || end != power.end() || exponent < -99 || exponent > 99) return std::nullopt;
    text = text.substr(0, mark);
  }
  Int128 digits = 0;
  bool after_point = false;
  for (const char c : text) {
    if (c == '.' && !after_point) {
      after_point = true;
    } else if (c >= '0' && c <= '9') {
      digits = plus(times(digits, 10), c - '0');
      exponent -= after_point ? 1 : 0;
    } else {
      return std::nullopt;
    }
  }
  if (text.size() == (after_point ? 1 : 0)) return std::nullopt;
  return Rational(negative ? -digits : digits) * Rational::power_of_ten(exponent);
}

}  // namespace

int64_t to_int64(Int128 value) {
  if (value < std::numeric_limits<int64_t>::min() || value > std::numeric_limits<int64_t>::max()) overflow();
  return static_cast<int64_t>(value);
}

Rational::Rational(Int128 num, Int128 den) {
  if (den == 0) throw Error("a fraction has the denominator 0");
  const Int128 common = den < 0 ? -gcd(num, den) : gcd(num, den);
  num_ = reduced(num, common);
  den_ = reduced(den, common);
}

Rational Rational::power_of_ten(int exponent) {
  Int128 power = 1;
  for (int i = 0; i < std::abs(exponent); ++i) power = times(power, 10);
  return exponent < 0 ? Rational(1, power) : Rational(power);
}

Int128 Rational::floor() const { return floor_divide(num_, den_); }
Int128 Rational::ceil() const { return num_ / den_ + (num_ % den_ > 0 ? 1 : 0); }
Int128 Rational::round() const { return (*this + Rational(1, 2)).floor(); }

double Rational::to_double() const {
  return static_cast<double>(static_cast<long double>(num_) / static_cast<long double>(den_));
}

std::string Rational::to_string() const {
  return den_ == 1 ? fmt::format("{}", num_) : fmt::format("{}/{}", num_, den_);
}

Rational operator+(const Rational& a, const Rational& b) {
  const Int128 common = gcd(a.den_, b.den_);
  return {plus(times(a.num_, b.den_ / common), times(b.num_, a.den_ / common)),
          times(a.den_ / common, b.den_)};
}

Rational operator-(const Rational& a, const Rational& b) { return a + Rational(-b.num_, b.den_); }

Rational operator*(const Rational& a, const Rational& b) {
  const Int128 first = gcd(a.num_, b.den_);
  const Int128 second = gcd(b.num_, a.den_);
  return {times(reduced(a.num_, first), reduced(b.num_, second)),
          times(reduced(a.den_, second), reduced(b.den_, first))};
}

Rational operator/(const Rational& a, const Rational& b) { return a * Rational(b.den_, b.num_); }

std::strong_ordering operator<=>(const Rational& a, const Rational& b) { return (a - b).num_ <=> 0; }

std::optional<Rational> parse_rational(std::string_view text) try {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return parse_decimal(text);
  const auto num = parse_decimal(text.substr(0, slash));
  const auto den = parse_decimal(text.substr(slash + 1));
  return num && den ? std::optional(*num / *den) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // Too many digits, or a denominator of zero.
}

}  // namespace sig
