#include "formats/table/time_format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <span>

#include "formats/text/chars.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

namespace chrono = std::chrono;

struct NumericDirective {
  char letter;
  int digits;
  int least;
  int most;
};

constexpr auto kNumericDirectives = std::to_array<NumericDirective>({
    {'Y', 4, 0, 9999}, {'m', 2, 1, 12},   {'d', 2, 1, 31}, {'H', 2, 0, 24}, {'M', 2, 0, 59},
    {'S', 2, 0, 60},   {'y', 2, 0, 99},   {'C', 2, 0, 99}, {'e', 2, 1, 31}, {'k', 2, 0, 24},
    {'j', 3, 1, 366},  {'I', 2, 1, 12},   {'l', 2, 1, 12}, {'u', 1, 1, 7},  {'w', 1, 0, 6},
    {'U', 2, 0, 53},   {'G', 4, 0, 9999}, {'g', 2, 0, 99}, {'W', 2, 0, 53}, {'V', 2, 1, 53},
});
constexpr std::string_view kOtherDirectives = "aAbBpPfszZ%";

constexpr auto kShorthands = std::to_array<std::pair<char, std::string_view>>({
    {'c', "%a %b %e %H:%M:%S %Y"},
    {'D', "%m/%d/%y"},
    {'x', "%m/%d/%y"},
    {'F', "%Y-%m-%d"},
    {'T', "%H:%M:%S"},
    {'X', "%H:%M:%S"},
    {'R', "%H:%M"},
    {'r', "%I:%M:%S %p"},
    {'h', "%b"},
    {'n', " "},
    {'t', "\t"},
});

// A pattern with one of `letters` must also have one of `needed`.
struct Requirement {
  std::string_view letters;
  std::string_view needed;
  std::string_view advice;
};

constexpr auto kRequirements = std::to_array<Requirement>({
    {"Il", "pP", "%p, or the hour could be before or after noon; %H counts 24 hours"},
    {"pP", "IlHk", "an hour"},
    {"f", "Ss", "%S or %s, since it is a fraction of a second"},
    {"C", "yY", "%y"},
    {"V", "Gg", "%G, the year of the ISO week, which differs from %Y around New Year"},
    {"Gg", "V", "%V; the year of the calendar is %Y"},
    {"UW", "Yy", "a year"},
    {"aAuw", "YyGgs", "a year"},
    {"aAuw", "dejUWVs", "a day or a week"},
});

void check_pattern(std::string_view pattern) {
  for (const auto& [letters, needed, advice] : kRequirements) {
    for (const char& letter : letters) {
      if (has_directive(pattern, {&letter, 1}) && !has_directive(pattern, needed))
        throw UsageError("`time-format` has %{}, which needs {}", letter, advice);
    }
  }
  if (has_directive(pattern, "s") &&
      (has_directive(pattern, "HkIlMS") || pattern.find("%s%f") != std::string_view::npos)) {
    throw UsageError(
        "`time-format` has %s, which is the whole time in seconds, beside other digits of it; `time-unit` "
        "reads "
        "stamps in other units");
  }
}

bool is_pattern_space(char c) { return c == ' ' || c == '\t'; }

class PatternReader {
 public:
  PatternReader(std::string_view text, std::string_view pattern) : text_(text), rest_(pattern) {
    fields_.fill(kAbsent);
  }

  std::optional<Date> read() {
    while (!rest_.empty()) {
      if (!read_next()) return std::nullopt;
    }
    if (!text_.empty()) return std::nullopt;
    set_clock();
    set_day();
    return date_;
  }

 private:
  static constexpr int16_t kAbsent = -1;

  // The number that was read for a directive. Month and weekday names are stored under %m and %u.
  int16_t& field(char letter) { return fields_.at(letter - 'A'); }
  bool has(char letter) { return field(letter) != kAbsent; }
  int field_or(char letter, int otherwise) { return has(letter) ? field(letter) : otherwise; }
  bool has_any(std::string_view letters) {
    return std::ranges::any_of(letters, [&](char letter) { return has(letter); });
  }

  char next_of_pattern() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  void skip_spaces() {
    while (!text_.empty() && is_pattern_space(text_[0])) text_.remove_prefix(1);
  }

  bool skip(std::string_view literal) {
    const bool found = text_.starts_with(literal);
    if (found) text_.remove_prefix(literal.size());
    return found;
  }

  bool read_next() {
    char c = next_of_pattern();
    if (is_pattern_space(c)) {
      skip("\u202F");  // As ICU writes before AM and PM.
      skip_spaces();
      return true;
    }
    if (c != '%') return skip({&c, 1});
    while (!rest_.empty() && (c = next_of_pattern()) != '%' && !is_letter(c)) continue;  // Flags.
    switch (c) {
      case '%':
        return skip("%");
      case 'a':
      case 'A':
        return read_name(kWeekdays, 'u');
      case 'b':
      case 'B':
        return read_name(kMonths, 'm');
      case 'p':
      case 'P':
        return read_name(std::array<std::string_view, 2>{"am", "pm"}, 'p');
      case 'f':
        text_.remove_prefix(date_.read_fraction(text_));
        return true;
      case 's':
        return read_epoch();
      case 'z':
        return read_offset();
      case 'Z':
        return read_zone();
      default:
        return read_field(c);
    }
  }

  bool read_field(char letter) {
    const auto* directive = std::ranges::find(kNumericDirectives, letter, &NumericDirective::letter);
    if (directive == kNumericDirectives.end()) return false;
    skip_spaces();
    int value = 0;
    int digits = 0;
    for (;
         digits < directive->digits && !text_.empty() && is_digit(text_[0]) && 10 * value <= directive->most;
         ++digits) {
      value = 10 * value + (text_[0] - '0');
      text_.remove_prefix(1);
    }
    field(letter) = static_cast<int16_t>(value);
    if (letter == 'S') read_optional_fraction();
    // %Y needs all four digits, or 26 would be read as the year 26.
    return digits >= (directive->digits == 4 ? 4 : 1) && value >= directive->least &&
           value <= directive->most;
  }

  // Seconds may have a fraction or none, whether the pattern shows one or not.
  void read_optional_fraction() {
    if (rest_.starts_with(".%f")) rest_.remove_prefix(3);
    if (text_.size() < 2 || (text_[0] != '.' && text_[0] != ',') || !is_digit(text_[1]) ||
        rest_.starts_with(text_[0])) {
      return;
    }
    text_.remove_prefix(1 + date_.read_fraction(text_.substr(1)));
  }

  // Reads a name, in full or as three letters, and stores its position from 1 in the field `letter`.
  bool read_name(std::span<const std::string_view> names, char letter) {
    const std::string word = lower_case(text_.substr(0, 9));
    for (size_t i = 0; i < names.size(); ++i) {
      const std::string_view name = word.starts_with(names[i]) ? names[i] : names[i].substr(0, 3);
      if (!word.starts_with(name)) continue;
      text_.remove_prefix(name.size());
      field(letter) = static_cast<int16_t>(i + 1);
      return true;
    }
    return false;
  }

  bool read_epoch() {
    constexpr int64_t kYear10000 = 253'402'300'800;
    int64_t seconds = 0;
    if (text_.empty() || !is_digit(text_[0])) return false;
    const auto [stop, error] = std::from_chars(text_.data(), text_.data() + text_.size(), seconds);
    text_.remove_prefix(stop - text_.data());
    epoch_ = seconds;
    read_optional_fraction();
    return error == std::errc() && seconds < kYear10000;
  }

  bool read_offset() {
    skip_spaces();
    date_.offset = skip("Z") ? 0 : take_offset(text_);
    date_.zone = {};
    return date_.offset.has_value();
  }

  // Reads "CEST", "GMT+2", or a bare offset, which is how a zone with no name is printed. An offset from %z
  // takes precedence.
  bool read_zone() {
    const std::string_view name(text_.begin(), std::ranges::find_if_not(text_, is_letter));
    if (name.size() >= date_.zone.size()) return false;
    text_.remove_prefix(name.size());
    const std::optional<int> stated = date_.offset;
    if (!name.empty()) date_.set_zone(name);
    std::optional<int> offset;
    if ((name.empty() || date_.offset == 0) && !rest_.starts_with("%z") && !rest_.starts_with("%:z"))
      offset = take_offset(text_);
    if (stated || offset) {
      date_.offset = stated ? stated : offset;
      date_.zone = {};
    }
    return !name.empty() || offset;
  }

  void set_clock() {
    const bool has_hour = has_any("HkIl");
    date_.has_clock = has_hour || has_any("MS") || epoch_;
    date_.has_hour = has_hour || !has('M');
    date_.hour = field_or('H', field_or('k', field_or('I', field_or('l', 0))));
    date_.minute = field_or('M', 0);
    date_.second = field_or('S', 0);
    if (has('p') && date_.hour <= 12) date_.hour = date_.hour % 12 + (field('p') == 2 ? 12 : 0);
    if (!epoch_) return;
    if (date_.zone[0] == 0) date_.offset = date_.offset.value_or(0);
    *epoch_ += date_.offset.value_or(0);
    const chrono::hh_mm_ss clock(chrono::seconds((*epoch_ + kSecondsPerDay) % kSecondsPerDay));
    date_.hour = static_cast<int>(clock.hours().count());
    date_.minute = static_cast<int>(clock.minutes().count());
    date_.second = static_cast<int>(clock.seconds().count());
    date_.zone = {};  // No zone moves an epoch stamp.
    date_.offset = date_.offset.value_or(0);
  }

  int year_of(char full, char brief) {
    if (has(full) || !has(brief)) return field_or(full, 1970);
    return field(brief) + 100 * field_or('C', field(brief) < 69 ? 20 : 19);  // As POSIX has it.
  }

  // The first day of the week that the text names.
  std::optional<chrono::sys_days> start_of_week(chrono::year year) {
    if (has('V')) {
      const chrono::sys_days fourth = chrono::year(year_of('G', 'g')) / 1 / 4;
      return fourth - (chrono::weekday(fourth) - chrono::Monday) + chrono::weeks(field('V') - 1);
    }
    if (!has_any("UW")) return std::nullopt;
    const chrono::sys_days first = year / 1 / (has('U') ? chrono::Sunday : chrono::Monday)[1];
    return first + chrono::weeks(field_or('U', field('W')) - 1);
  }

  // The most specific fields determine the day, and all other fields must agree with that day.
  void set_day() {
    date_.has_day = has_any("YymdejV") || epoch_;
    if (!date_.has_day) return;
    const chrono::year year(year_of('Y', 'y'));
    const int day_of_month = field_or('d', field_or('e', 1));
    const std::optional<chrono::sys_days> week = start_of_week(year);
    const chrono::weekday weekday(field_or('u', field_or('w', has('U') ? 0 : 1)));
    const chrono::sys_days by_year_day = chrono::sys_days(year / 1 / 1) + chrono::days(field_or('j', 1) - 1);
    chrono::sys_days day = year / field_or('m', 1) / day_of_month;
    if (epoch_) {
      day = chrono::floor<chrono::days>(chrono::sys_seconds(chrono::seconds(*epoch_)));
    } else if (has('j')) {
      day = by_year_day;
    } else if (week && (has_any("uw") || !has_any("de"))) {
      day = *week + (weekday - chrono::weekday(*week));
      if (!has_any("uwV")) day = std::max(day, by_year_day);  // Week 0 starts with the year.
    }
    const chrono::year_month_day found(day);
    date_.year = static_cast<int>(found.year());
    date_.month = static_cast<int>(static_cast<unsigned>(found.month()));
    date_.day = static_cast<int>(static_cast<unsigned>(found.day()));
    const auto is_in_iso_year = [&] {
      return chrono::year_month_day(*week + chrono::days(3)).year() == chrono::year(year_of('G', 'g'));
    };
    const bool agrees =
        (!has_any("Yy") || found.year() == year) && field_or('m', date_.month) == date_.month &&
        (!has_any("de") || day_of_month == date_.day) && (!has('j') || day == by_year_day) &&
        (!has_any("uw") || chrono::weekday(day) == weekday) &&
        (!week || (day >= *week && day < *week + chrono::weeks(1) && (!has('V') || is_in_iso_year())));
    if (agrees) return;
    // February 29 of a common year stays as it is written, for the error to explain.
    const bool is_leap_day = field('m') == 2 && day_of_month == 29 && !found.year().is_leap();
    date_.day = is_leap_day ? 29 : 0;
    if (is_leap_day) date_.month = 2;
  }

  std::string_view text_;
  std::string_view rest_;  // Of the pattern.
  std::array<int16_t, 'z' - 'A' + 1> fields_{};
  std::optional<int64_t> epoch_;
  Date date_;
};

}  // namespace

bool has_directive(std::string_view pattern, std::string_view letters) {
  for (size_t at = pattern.find('%'); at != std::string_view::npos; at = pattern.find('%', at + 1)) {
    at = pattern.find_first_not_of("-^:", at + 1);
    if (at == std::string_view::npos) break;
    if (letters.find(pattern[at]) != std::string_view::npos) return true;
  }
  return false;
}

bool lacks_year(std::string_view pattern) {
  return has_directive(pattern, "mbBj") && !has_directive(pattern, "YyGgs");
}

std::string expand_pattern(std::string_view pattern) {
  std::string expanded;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%') {
      expanded += pattern[at];
      continue;
    }
    const size_t start = at;
    at = std::min(pattern.find_first_not_of("-_^#:0123456789EO", at + 1), pattern.size());
    const std::string_view directive = pattern.substr(start, at + 1 - start);
    const char letter = at < pattern.size() ? pattern[at] : ' ';
    const auto* shorthand = std::ranges::find(kShorthands, letter, &std::pair<char, std::string_view>::first);
    if (shorthand != kShorthands.end()) {
      expanded += shorthand->second;
    } else if (kOtherDirectives.find(letter) == std::string_view::npos &&
               std::ranges::count(kNumericDirectives, letter, &NumericDirective::letter) == 0) {
      throw UsageError(
          "`time-format` has {}, which is no directive of strptime; %f is a fraction of a second",
          shown(directive));
    } else {
      // Flags matter only when the dates are written back.
      constexpr auto kKept =
          std::to_array<std::string_view>({"%-d", "%-m", "%-H", "%-I", "%-j", "%^a", "%^b", "%:z"});
      expanded +=
          std::ranges::count(kKept, directive) > 0 ? std::string(directive) : std::string{'%', letter};
    }
  }
  check_pattern(expanded);
  return expanded;
}

std::optional<Date> parse_date(std::string_view text, std::string_view pattern) {
  return PatternReader(trimmed(text), pattern).read();
}

}  // namespace sig::csv
