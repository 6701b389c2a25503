#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernels/base/rational.h"

namespace sig::csv {

// How a column's points and commas are read. Both count as decimal marks, except in an ambiguous cell such as
// 1,234.
struct Marks {
  // What the mark other than `decimal` means in an ambiguous cell.
  enum class Other : uint8_t { likely_decimal, likely_thousands, thousands, never_decimal };

  // The value of `decimal` for a column that has shown no mark yet. This byte never occurs in UTF-8.
  static constexpr char kUnseen = '\xFF';

  char decimal = '.';
  Other other = Other::likely_decimal;
};

struct Number {
  std::string text;      // With no plus sign or thousands marks, and with a decimal point.
  char shows = 0;        // The decimal mark that the cell proves, if any.
  char doubtful = 0;     // The mark in a cell such as 1,234, which could be decimal or thousands.
  bool grouped = false;  // It has thousands marks beyond doubt.
};

// Reads any usual spelling of a number. NaN is not accepted; see means_missing().
std::optional<Number> read_number(std::string_view cell, Marks marks);

template <class T>
T value_of(const Number& number);

// "", "NaN", "NA", "null" and the like.
bool means_missing(std::string_view cell);

// digits × 10^exponent, exact to 30 significant digits.
struct Decimal {
  Int128 digits = 0;
  int exponent = 0;

  // Returns the value times 10^shift, rounded half up, or nothing if that overflows int64.
  [[nodiscard]] std::optional<int64_t> scaled(int shift) const;
  // Without trailing zeros, so that equal numbers have equal members.
  [[nodiscard]] Decimal reduced() const;

  bool operator==(const Decimal&) const = default;
};

// Nothing for an infinity.
std::optional<Decimal> decimal_of(const Number& number);

// For exponents of 0 to 38.
Int128 power_of_ten(int exponent);

}  // namespace sig::csv
