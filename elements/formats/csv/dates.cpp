#include "elements/formats/csv/dates.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <clocale>
#include <ctime>

#include "elements/formats/csv/cells.h"
#include "elements/formats/csv/numbers.h"

namespace sig::csv {
namespace {

constexpr std::array<std::string_view, 4> kOrders = {"auto", "dmy", "mdy", "ymd"};

locale_t english() {
  static const locale_t locale = newlocale(LC_ALL_MASK, "C", nullptr);
  return locale;
}

std::chrono::year_month_day day_of(const Date& date) {
  return std::chrono::year(date.year) / date.month / date.day;
}

bool has_any(const std::string& pattern, std::string_view letters) {
  for (size_t at = pattern.find('%'); at != std::string::npos; at = pattern.find('%', at + 1)) {
    at = pattern.find_first_not_of("-_0^", at + 1);
    if (at == std::string::npos) break;
    if (letters.find(pattern[at]) != std::string_view::npos) return true;
  }
  return false;
}

// strptime knows no fractions, so this takes the one at %f, or after %S, out of the text and the pattern.
void extract_fraction(std::string& text, std::string& pattern, Date& date) {
  replace_first(pattern, "%S.%f", "%S");
  size_t split = pattern.find("%f");
  const bool marked = split != std::string::npos;
  if (marked) {
    pattern.erase(split, 2);
  } else if (split = pattern.find("%S"); split != std::string::npos) {
    split += 2;
  } else {
    return;
  }
  std::tm ignored{};
  const char* stop = strptime_l(text.c_str(), pattern.substr(0, split).c_str(), &ignored, english());
  if (stop == nullptr) return;
  if (!marked && ((*stop != '.' && *stop != ',') || *stop == pattern[split] || !is_digit(stop[1]))) return;
  const char* digit = marked ? stop : stop + 1;
  for (; is_digit(*digit); ++digit) {
    if (date.decimals < 18) date.attoseconds += (*digit - '0') * int64_t(power_of_ten(18 - ++date.decimals));
  }
  text.erase(stop - text.c_str(), digit - stop);
}

// As strftime, in a fraction of its time, if the pattern has only the usual numbers. Returns whether it has.
bool append_numbers(std::string& text, std::string_view pattern, const std::tm& fields) {
  std::array<char, 64> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): written before it is read
  const int year = fields.tm_year + 1900;
  if (2 * pattern.size() > buffer.size() || year < 1000 || year > 9999) return false;
  char* out = buffer.data();
  const auto put = [&](int pair) {
    *out++ = static_cast<char>('0' + pair / 10);
    *out++ = static_cast<char>('0' + pair % 10);
  };
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') {
      *out++ = pattern[i];
      continue;
    }
    switch (++i < pattern.size() ? pattern[i] : '%') {
      case 'Y':
        put(year / 100);
        [[fallthrough]];
      case 'y':
        put(year % 100);
        break;
      case 'm':
        put(fields.tm_mon + 1);
        break;
      case 'd':
        put(fields.tm_mday);
        break;
      case 'H':
        put(fields.tm_hour);
        break;
      case 'M':
        put(fields.tm_min);
        break;
      case 'S':
        put(fields.tm_sec);
        break;
      default:
        return false;
    }
  }
  text.append(buffer.data(), out - buffer.data());
  return true;
}

}  // namespace

DateOrder date_order_named(std::string_view name) {
  const auto* found = std::ranges::find(kOrders, name);
  return found == kOrders.end() ? DateOrder::unknown : static_cast<DateOrder>(found - kOrders.begin());
}

std::string_view name_of(DateOrder order) { return kOrders.at(static_cast<size_t>(order)); }

bool Date::exists() const {
  // 24:00 ends a day, second 60 is a leap second, and hours without a day are time elapsed.
  const bool hour_exists = !has_day || hour < 24 || (hour == 24 && minute == 0 && second == 0);
  return day_of(*this).ok() && hour_exists && minute < 60 && second <= 60;
}

int64_t Date::local_seconds() const {
  const int64_t days = std::chrono::sys_days(day_of(*this)).time_since_epoch().count();
  return days * kSecondsPerDay + (int64_t{hour} * 60 + minute) * 60 + second;
}

Int128 Date::ticks(int tick_exp) const {
  const auto tick = static_cast<int64_t>(power_of_ten(18 + tick_exp));
  return (local_seconds() - offset.value_or(0)) * power_of_ten(-tick_exp) + (attoseconds + tick / 2) / tick;
}

void Date::set_clock(const Date& clock) {
  has_clock = true;
  hour = clock.hour;
  minute = clock.minute;
  second = clock.second;
  attoseconds = clock.attoseconds;
  decimals = clock.decimals;
  offset = clock.offset;
}

bool replace_first(std::string& text, std::string_view from, std::string_view to) {
  const size_t at = text.find(from);
  if (at != std::string::npos) text.replace(at, from.size(), to);
  return at != std::string::npos;
}

std::string expand_pattern(std::string pattern) {
  replace_first(pattern, "%T", "%H:%M:%S");
  replace_first(pattern, "%X", "%H:%M:%S");
  replace_first(pattern, "%R", "%H:%M");
  replace_first(pattern, "%r", "%I:%M:%S %p");
  replace_first(pattern, "%F", "%Y-%m-%d");
  replace_first(pattern, "%D", "%m/%d/%y");
  replace_first(pattern, "%:z", "%z");
  return pattern;
}

std::optional<Date> parse_date(std::string_view text, const std::string& pattern) {
  std::string whole(trimmed(text));
  std::string rest = pattern;
  Date date;
  extract_fraction(whole, rest, date);
  std::tm fields{};
  fields.tm_year = 70;
  fields.tm_mday = 1;
  fields.tm_gmtoff = LONG_MIN;
  const char* stop = strptime_l(whole.c_str(), rest.c_str(), &fields, english());
  if (stop == nullptr || *stop != '\0') return std::nullopt;
  date.has_day = has_any(pattern, "YyCmbBhdejcx");
  date.has_clock = has_any(pattern, "HIklMSc");
  date.year = fields.tm_year + 1900;
  date.month = fields.tm_mon + 1;
  date.day = fields.tm_mday;
  date.hour = fields.tm_hour;
  date.minute = fields.tm_min;
  date.second = fields.tm_sec;
  if (fields.tm_gmtoff != LONG_MIN) date.offset = static_cast<int>(fields.tm_gmtoff);
  return date;
}

void append_date(std::string& text, const std::string& pattern, int64_t local_seconds) {
  if (pattern.find('%') == std::string::npos) {
    text += pattern;
    return;
  }
  namespace chrono = std::chrono;
  const chrono::sys_seconds time{chrono::seconds(local_seconds)};
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day day(midnight);
  const auto seconds = static_cast<int>((time - midnight).count());
  std::tm fields{};
  fields.tm_year = static_cast<int>(day.year()) - 1900;
  fields.tm_mon = static_cast<int>(static_cast<unsigned>(day.month())) - 1;
  fields.tm_mday = static_cast<int>(static_cast<unsigned>(day.day()));
  fields.tm_wday = static_cast<int>(chrono::weekday(midnight).c_encoding());
  fields.tm_yday = static_cast<int>((midnight - chrono::sys_days(day.year() / 1 / 1)).count());
  fields.tm_hour = seconds / 3600;
  fields.tm_min = seconds / 60 % 60;
  fields.tm_sec = seconds % 60;
  if (append_numbers(text, pattern, fields)) return;
  const size_t start = text.size();
  const size_t room = 16 * pattern.size();
  text.resize(start + room);
  text.resize(start + strftime_l(text.data() + start, room, pattern.c_str(), &fields, english()));
}

}  // namespace sig::csv
