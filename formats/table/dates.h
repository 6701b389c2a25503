#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/base/rational.h"

namespace sig::csv {

enum class DateOrder : uint8_t { unknown, dmy, mdy, ymd };

DateOrder date_order_named(std::string_view name);
std::string_view name_of(DateOrder order);

constexpr int64_t kSecondsPerDay = 86'400;

inline constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});
inline constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

// A date, a time of day, or both, as written.
struct Date {
  bool has_day = false;
  bool has_clock = false;
  bool needs_order = false;  // Day and month are both numbers, and no year leads them.
  bool short_year = false;
  bool has_hour = true;  // Not in 59:58.7.
  int year = 1970;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int64_t attoseconds = 0;
  int decimals = 0;
  std::optional<int> offset;   // Seconds east of UTC.
  std::array<char, 8> zone{};  // The abbreviation that stands in place of an offset, ended by NUL.

  [[nodiscard]] bool exists() const;
  // For a time with no date: the seconds after which it wraps round.
  [[nodiscard]] int64_t period() const { return has_hour ? kSecondsPerDay : 3'600; }
  // Seconds since 1970, ignoring the UTC offset.
  [[nodiscard]] int64_t local_seconds() const;
  // Ticks since 1970 in UTC, rounded half up.
  [[nodiscard]] Int128 ticks(int tick_exp) const;
  // Whether it names a zone that is unknown, or that several countries use for different offsets.
  [[nodiscard]] bool has_unclear_zone() const { return zone[0] != 0 && !offset; }
  void set_clock(const Date& clock);
  // Also sets the offset, if the abbreviation has one meaning.
  void set_zone(std::string_view abbreviation);
  // Takes the digits that `text` starts with as the decimals of the second, and returns their count.
  size_t read_fraction(std::string_view text);
};

// Takes an offset such as +2, -0330 or +05:30 from the start of `text`, and gives it in seconds east of UTC.
std::optional<int> take_offset(std::string_view& text);
// The reverse: "+05:30", if `mark` is a colon.
std::string offset_text(int seconds, std::string_view mark);

// Reads ISO 8601 and the usual local spellings; an unknown order is taken as dmy. `pattern` gets the spelling
// for strftime, with %f for the fraction, %:z for an offset with a colon, and %Z for the Z of UTC.
std::optional<Date> scan_date(std::string_view text, DateOrder order, std::string* pattern = nullptr);

// Reads what is known to be a time of day, and so also 18.00.00 and 180000.
std::optional<Date> scan_clock(std::string_view text, std::string* pattern = nullptr);

// strftime in English, whatever the machine's language and zone.
void append_date(std::string& text, const std::string& pattern, int64_t local_seconds);

// Returns whether `from` was found.
bool replace_first(std::string& text, std::string_view from, std::string_view to);

}  // namespace sig::csv
