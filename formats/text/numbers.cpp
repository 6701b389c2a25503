#include "formats/text/numbers.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <limits>

#include "formats/text/chars.h"

namespace sig::csv {
namespace {

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

// Returns a point or comma, a space for any mark that can only group digits, or 0.
char take_mark(std::string_view& text) {
  if (text.empty()) return 0;
  if (take(text, ".")) return '.';
  if (take(text, ",")) return ',';
  for (const std::string_view mark : {" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"}) {
    if (take(text, mark)) return ' ';
  }
  return 0;
}

bool append_exponent(std::string_view text, std::string& number) {
  if (text.empty()) return true;
  // Fortran writes D.
  if (std::string_view("eEdD").find(text[0]) == std::string_view::npos) return false;
  const bool fortran = text[0] == 'd' || text[0] == 'D';
  text.remove_prefix(1);
  const bool negative = take(text, "-") || take(text, "\u2212");
  if (!negative && !take(text, "+") && fortran) return false;
  const std::string_view digits = take_digits(text);
  number += negative ? "e-" : "e";
  number += digits;
  return text.empty() && !digits.empty() && digits.size() <= 4;
}

// Digits with marks between them, before it is known what the marks mean.
struct Groups {
  std::string_view lead;
  int count = 0;  // Of marks.
  char first_mark = 0;
  char last_mark = 0;
  std::string_view last;  // The digits after the last mark.
};

// Appends all digits but the last group's. Every mark but the last must be a thousands mark.
std::optional<Groups> take_groups(std::string_view& text, std::string& digits) {
  Groups groups;
  groups.lead = take_digits(text);
  digits += groups.lead;
  while (const char mark = take_mark(text)) {
    if (groups.count > 0 && (groups.last.size() != 3 || groups.last_mark != groups.first_mark)) return {};
    if (groups.count++ == 0) groups.first_mark = mark;
    digits += groups.last;
    groups.last_mark = mark;
    groups.last = take_digits(text);
  }
  if (groups.lead.empty() && groups.last.empty()) return {};
  return groups;
}

char opposite(char mark) { return mark == '.' ? ',' : '.'; }

// Records in `number` what the marks prove. Returns whether the last one is a decimal mark, or nothing if the
// cell is not a number.
std::optional<bool> read_marks(const Groups& groups, bool has_exponent, Marks marks, Number& number) {
  const char mark = groups.last_mark;
  if (mark == ',' && groups.last.empty()) return {};
  const bool can_group = !groups.lead.empty() && groups.lead.size() <= 3 && groups.lead[0] != '0';
  const bool can_end_group = can_group && groups.last.size() == 3 && !has_exponent;
  if (mark == ' ' || (groups.count > 1 && mark == groups.first_mark)) {
    if (!can_end_group) return {};
    number.grouped = true;
    if (mark != ' ') number.shows = opposite(mark);
    return false;
  }
  if (groups.count == 1 && can_end_group) {
    number.doubtful = mark;
    return mark == marks.decimal || marks.other == Marks::Other::likely_decimal;
  }
  number.grouped = groups.count > 1;
  if (number.grouped && !can_group) return {};
  number.shows = mark;
  return mark != 0;
}

}  // namespace

std::optional<Number> read_number(std::string_view cell, Marks marks) {
  cell = trimmed(cell);
  Number number;
  if (take(cell, "-") || take(cell, "\u2212")) {
    number.text = "-";
  } else {
    take(cell, "+");
  }
  if (cell.empty()) return {};
  if (!is_digit(cell[0]) && cell[0] != '.' && cell[0] != ',') {
    const std::string word = cell.size() <= 8 ? lower_case(cell) : "";
    if (word != "inf" && word != "infinity" && word != "\u221E") return {};
    number.text += "inf";
    return number;
  }
  const auto groups = take_groups(cell, number.text);
  if (!groups) return {};
  const auto is_decimal = read_marks(*groups, !cell.empty(), marks, number);
  if (!is_decimal) return {};
  if (marks.other == Marks::Other::never_decimal && number.shows == opposite(marks.decimal)) return {};
  if (*is_decimal) number.text += '.';
  number.text += groups->last;
  if (!append_exponent(cell, number.text)) return {};
  return number;
}

template <class T>
T value_of(const Number& number) {
  T value = 0;
  fast_float::from_chars(number.text.data(), number.text.data() + number.text.size(), value);
  return value;
}
template float value_of(const Number&);
template double value_of(const Number&);

bool means_missing(std::string_view cell) {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"nan",  "-nan", "+nan",   "na",     "n/a",     "n.a.",    "#n/a",    "#na",      "#nv",
       "<na>", "nat",  "null",   "none",   "nil",     "\\n",     "?",       ".",        "-",
       "--",   "---",  "\u2013", "\u2014", "missing", "1.#qnan", "-1.#ind", "-nan(ind)"});
  cell = trimmed(cell);
  return cell.empty() || (cell.size() <= 9 && std::ranges::find(kWords, lower_case(cell)) != kWords.end());
}

Int128 power_of_ten(int exponent) {
  static constexpr auto kPowers = [] {
    std::array<Int128, 39> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();
  return kPowers.at(exponent);
}

std::optional<int64_t> Decimal::scaled(int shift) const {
  shift += exponent;
  if (digits == 0 || shift < -37) return 0;
  Int128 value = 0;
  if (shift >= 0) {
    if (shift > 18 || __builtin_mul_overflow(digits, power_of_ten(shift), &value)) return {};
  } else {
    const Int128 unit = power_of_ten(-shift);
    const Int128 raised = digits + unit / 2;
    value = raised / unit - (raised % unit < 0 ? 1 : 0);
  }
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  if (value > kMost || value < -kMost) return {};
  return static_cast<int64_t>(value);
}

Decimal Decimal::reduced() const {
  if (digits == 0) return {};
  Decimal shortest = *this;
  for (; shortest.digits % 10 == 0; shortest.digits /= 10) ++shortest.exponent;
  return shortest;
}

std::optional<Decimal> decimal_of(const Number& number) {
  std::string_view text = number.text;
  const bool negative = take(text, "-");
  if (text == "inf") return {};
  Decimal decimal;
  const Int128 full = power_of_ten(30);
  bool after_point = false;
  for (; !text.empty() && text[0] != 'e'; text.remove_prefix(1)) {
    if (text[0] == '.') {
      after_point = true;
    } else if (decimal.digits < full) {
      decimal.digits = decimal.digits * 10 + (text[0] - '0');
      decimal.exponent -= after_point ? 1 : 0;
    } else {
      decimal.exponent += after_point ? 0 : 1;
    }
  }
  if (take(text, "e")) decimal.exponent += std::stoi(std::string(text));
  if (negative) decimal.digits = -decimal.digits;
  return decimal;
}

}  // namespace sig::csv
