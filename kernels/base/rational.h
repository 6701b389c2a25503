#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sig {

using Int128 = __int128_t;

// Throws Error if `value` does not fit.
int64_t to_int64(Int128 value);

// Rounds down. `b` is positive.
inline Int128 floor_divide(Int128 a, Int128 b) { return a / b - (a % b < 0 ? 1 : 0); }

// An exact fraction in lowest terms. Arithmetic that would overflow throws Error.
class Rational {
 public:
  Rational() = default;
  Rational(Int128 whole) : num_(whole) {}  // NOLINT(google-explicit-constructor): integers are rationals
  Rational(Int128 num, Int128 den);

  static Rational power_of_ten(int exponent);

  [[nodiscard]] Int128 num() const { return num_; }
  [[nodiscard]] Int128 den() const { return den_; }  // Always positive.
  [[nodiscard]] Int128 floor() const;
  [[nodiscard]] Int128 ceil() const;
  [[nodiscard]] Int128 round() const;  // Halves go up.
  [[nodiscard]] double to_double() const;
  // "P" or "P/Q".
  [[nodiscard]] std::string to_string() const;

  friend Rational operator+(const Rational& a, const Rational& b);
  friend Rational operator-(const Rational& a, const Rational& b);
  friend Rational operator*(const Rational& a, const Rational& b);
  friend Rational operator/(const Rational& a, const Rational& b);
  friend bool operator==(const Rational&, const Rational&) = default;
  friend std::strong_ordering operator<=>(const Rational& a, const Rational& b);

 private:
  Int128 num_ = 0;
  Int128 den_ = 1;
};

// Reads "-12", "0.1", "2.5e9" or "30000/1001" exactly.
std::optional<Rational> parse_rational(std::string_view text);

}  // namespace sig
