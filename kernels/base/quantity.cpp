#include "kernels/base/quantity.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "kernels/base/error.h"

namespace sig {
namespace {

struct Unit {
  std::string_view suffix;
  int64_t num;
  int64_t den;
};

// Parses a number followed by one of `units`. Its numerator and denominator must fit int64, as in caps.
Rational parse_quantity(std::string_view number, std::span<const Unit> units, std::string_view flag,
                        std::string_view text, std::string_view expected) {
  for (const Unit& unit : units) {
    if (!number.ends_with(unit.suffix)) continue;
    std::string_view digits = number.substr(0, number.size() - unit.suffix.size());
    if (digits.ends_with(' ')) digits.remove_suffix(1);
    const auto value = parse_rational(digits);
    if (!value) continue;
    const auto fits = [](const Rational& r) {
      return std::max({r.num(), -r.num(), r.den()}) <= std::numeric_limits<int64_t>::max();
    };
    if (!fits(*value) || !fits(*value * Rational(unit.num, unit.den))) {
      throw UsageError("`{}` '{}' is too large, too small or has too many digits", flag, text);
    }
    return *value * Rational(unit.num, unit.den);
  }
  throw UsageError("`{}` takes {}, not '{}'", flag, expected, text);
}

Rational above_zero(const Rational& value, std::string_view flag, std::string_view text) {
  if (value.num() <= 0) throw UsageError("`{}` must be above zero, not '{}'", flag, text);
  return value;
}

}  // namespace

Rational parse_rate(std::string_view text, std::string_view flag) {
  static constexpr auto kUnits = std::to_array<Unit>(
      {{"", 1, 1}, {"k", 1'000, 1}, {"K", 1'000, 1}, {"M", 1'000'000, 1}, {"G", 1'000'000'000, 1}});
  const bool hertz = text.ends_with("Hz") || text.ends_with("hz");
  const Rational rate = parse_quantity(text.substr(0, text.size() - (hertz ? 2 : 0)), kUnits, flag, text,
                                       "a rate such as 100, 0.1, 48k or 30000/1001");
  return above_zero(rate, flag, text);
}

Rational parse_duration(std::string_view text, std::string_view flag) {
  return above_zero(parse_signed_duration(text, flag), flag, text);
}

Rational parse_signed_duration(std::string_view text, std::string_view flag) {
  static constexpr auto kUnits = std::to_array<Unit>({{"ps", 1, 1'000'000'000'000},
                                                      {"ns", 1, 1'000'000'000},
                                                      {"us", 1, 1'000'000},
                                                      {"µs", 1, 1'000'000},
                                                      {"ms", 1, 1'000},
                                                      {"s", 1, 1},
                                                      {"min", 60, 1},
                                                      {"h", 3'600, 1},
                                                      {"d", 86'400, 1},
                                                      {"w", 604'800, 1}});
  // Only 0 needs no unit. Any other bare number could mean seconds or, as for `start`, the input's unit.
  if (parse_rational(text) == Rational(0)) return 0;
  return parse_quantity(text, kUnits, flag, text,
                        "a duration with its unit, such as 10ms, 2s, 15min, 1h or 1d");
}

std::string describe_rate(double hertz) {
  return hertz >= 1 ? fmt::format("{:.6g} Hz", hertz) : "every " + describe_seconds(1 / hertz);
}

std::string describe_seconds(double seconds) {
  static constexpr auto kUnits = std::to_array<std::pair<const char*, double>>({{"d", 86400},
                                                                                {"h", 3600},
                                                                                {"min", 60},
                                                                                {"s", 1},
                                                                                {"ms", 1e-3},
                                                                                {"us", 1e-6},
                                                                                {"ns", 1e-9},
                                                                                {"ps", 1e-12}});
  for (const auto& [name, size] : kUnits) {
    if (std::abs(seconds) >= size) return fmt::format("{:.6g} {}", seconds / size, name);
  }
  return fmt::format("{:.6g} s", seconds);
}

}  // namespace sig
