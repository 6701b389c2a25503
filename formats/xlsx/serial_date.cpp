#include "formats/xlsx/serial_date.h"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <iterator>

#include "formats/text/chars.h"

namespace sig::xlsx {

// ECMA-376 part 1, 18.8.30. The numbers from 27 to 36 and from 50 on are for East Asian and Thai locales.
Shown shown_by_builtin_format(int64_t id) {
  const auto is_in = [id](int first, int last) { return id >= first && id <= last; };
  if (id == 22 || id == 77) return Shown::date_and_time;
  if (id == 46 || id == 79) return Shown::duration;
  if (is_in(18, 21) || is_in(32, 33) || is_in(45, 47) || is_in(75, 80)) return Shown::time_of_day;
  return is_in(14, 17) || is_in(27, 36) || is_in(50, 58) || is_in(71, 81) ? Shown::date : Shown::number;
}

Shown shown_by_format_code(std::string_view code) {
  const std::string lower = csv::lower_case(code);
  std::string letters;
  for (size_t i = 0; i < lower.size() && lower[i] != ';'; ++i) {
    const char c = lower[i];
    if (c == '"' || c == '[') {
      const size_t end = lower.find(c == '"' ? '"' : ']', i + 1);
      if (end == std::string::npos) break;
      if (c == '[' && end > i + 1 && lower.find_first_not_of("hms", i + 1) == end) return Shown::duration;
      i = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++i;
    } else {
      letters += c;
    }
  }
  // Some programs leave a unit unquoted, as in "0.0 ms". In a time, digits only ever follow the seconds.
  const size_t digit = letters.find_first_of("0#?");
  if (letters.starts_with("general") || digit < letters.find_first_of("ymdhs")) return Shown::number;
  const bool has_time = letters.find_first_of("hs") != std::string::npos;
  const bool has_date = letters.find_first_of(has_time ? "yd" : "ymd") != std::string::npos;
  if (has_date) return has_time ? Shown::date_and_time : Shown::date;
  return has_time ? Shown::time_of_day : Shown::number;
}

bool append_serial_date(std::string& text, double days, Shown shown, bool counts_from_1904) {
  constexpr int64_t kDay = 86'400'000;
  constexpr double kYear10000 = 2'958'466;
  if (std::isnan(days) || days < 0 || days >= kYear10000) return false;
  const int64_t total = std::llround(days * kDay);
  const int64_t day = total / kDay;
  // A format may show only the time of a full date. A count under a year is a clock that ran past midnight.
  const bool has_date =
      shown == Shown::time_of_day ? day > 366 : shown != Shown::duration && (day > 0 || counts_from_1904);
  const int64_t clock = has_date ? total % kDay : total;
  const auto out = std::back_inserter(text);
  if (has_date) {
    // The 1900 system counts a 29 February 1900, which did not exist.
    const int64_t since_1970 = counts_from_1904 ? day - 24'107 : day - (day < 60 ? 25'568 : 25'569);
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(since_1970))};
    fmt::format_to(out, "{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
    if (shown == Shown::date && clock == 0) return true;
    text += 'T';
  }
  fmt::format_to(out, "{:02}:{:02}:{:02}", clock / 3'600'000, clock / 60'000 % 60, clock / 1000 % 60);
  if (clock % 1000 != 0) fmt::format_to(out, ".{:03}", clock % 1000);
  return true;
}

}  // namespace sig::xlsx
