#pragma once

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
  std::optional<int> offset;  // Seconds east of UTC.

  [[nodiscard]] bool exists() const;
  // For a time of day alone: the seconds after which it starts again.
  [[nodiscard]] int64_t period() const { return has_hour ? kSecondsPerDay : 3'600; }
  // Since 1970, without the offset.
  [[nodiscard]] int64_t local_seconds() const;
  // Since 1970, with the offset, rounded with halves up.
  [[nodiscard]] Int128 ticks(int tick_exp) const;
  void set_clock(const Date& clock);
};

// Reads ISO 8601 and the usual local spellings; an unknown order is taken as dmy. `pattern` gets the spelling
// for strftime, with %f for the fraction, %:z for an offset with a colon, and %Z for the Z of UTC.
std::optional<Date> scan_date(std::string_view text, DateOrder order, std::string* pattern = nullptr);

// Reads what is known to be a time of day, and so also 18.00.00 and 180000.
std::optional<Date> scan_clock(std::string_view text, std::string* pattern = nullptr);

// Reads by a strptime pattern, in which %f is a fraction of a second.
std::optional<Date> parse_date(std::string_view text, const std::string& pattern);

// `pattern` with %T, %R and the like spelled out.
std::string expand_pattern(std::string pattern);

// strftime in English, whatever the machine's language and zone.
void append_date(std::string& text, const std::string& pattern, int64_t local_seconds);

// Returns whether `text` held `from`.
bool replace_first(std::string& text, std::string_view from, std::string_view to);

}  // namespace sig::csv
