#include "formats/table/dates.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <clocale>
#include <ctime>

#include "formats/text/chars.h"
#include "formats/text/numbers.h"

namespace sig::csv {
namespace {

constexpr std::array<std::string_view, 4> kOrders = {"auto", "dmy", "mdy", "ymd"};

// In minutes. Names that several countries use for different offsets (CST, IST, BST) are left out.
constexpr auto kZones = std::to_array<std::pair<std::string_view, int>>({
    {"Z", 0},       {"UTC", 0},     {"GMT", 0},    {"WET", 0},    {"WEST", 60},  {"CET", 60},
    {"CEST", 120},  {"MEZ", 60},    {"MESZ", 120}, {"EET", 120},  {"EEST", 180}, {"JST", 540},
    {"EST", -300},  {"EDT", -240},  {"MST", -420}, {"MDT", -360}, {"PST", -480}, {"PDT", -420},
    {"AKST", -540}, {"AKDT", -480}, {"HST", -600}, {"SAST", 120}, {"HKT", 480},  {"AWST", 480},
    {"ACST", 570},  {"ACDT", 630},  {"AEST", 600}, {"AEDT", 660}, {"NZST", 720}, {"NZDT", 780},
});

locale_t english() {
  static const locale_t locale = newlocale(LC_ALL_MASK, "C", nullptr);
  return locale;
}

std::chrono::year_month_day day_of(const Date& date) {
  return std::chrono::year(date.year) / date.month / date.day;
}

// A faster strftime for patterns with only %Y, %y, %m, %d, %H, %M and %S. Returns false for any other.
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
  zone = clock.zone;
}

void Date::set_zone(std::string_view abbreviation) {
  zone = {};
  std::ranges::transform(abbreviation.substr(0, zone.size() - 1), zone.begin(),
                         [](char letter) { return static_cast<char>(letter & ~0x20); });
  const auto* known =
      std::ranges::find(kZones, std::string_view(zone.data()), &std::pair<std::string_view, int>::first);
  offset = known == kZones.end() ? std::nullopt : std::optional(known->second * 60);
}

size_t Date::read_fraction(std::string_view text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  decimals = static_cast<int>(std::min<size_t>(digits.size(), 18));
  attoseconds = 0;
  for (const char c : digits.substr(0, 18)) attoseconds = attoseconds * 10 + (c - '0');
  attoseconds *= static_cast<int64_t>(power_of_ten(18 - decimals));
  return digits.size();
}

std::string offset_text(int seconds, std::string_view mark) {
  const int minutes = std::abs(seconds) / 60;
  const std::string text =
      fmt::format("{}{:02}{}{:02}", seconds < 0 ? '-' : '+', minutes / 60, mark, minutes % 60);
  return seconds % 60 == 0 ? text : fmt::format("{}{}{:02}", text, mark, std::abs(seconds) % 60);
}

std::optional<int> take_offset(std::string_view& text) {
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  const auto has_digit = [&](size_t at) { return at < text.size() && is_digit(text[at]); };
  const auto pair_at = [&](size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  size_t end = 1;
  while (has_digit(end)) ++end;
  if (end == 1 || end == 4 || end > 5) return std::nullopt;
  const int hours = end == 2 ? text[1] - '0' : pair_at(1);
  if (end < 5 && has_digit(end + 1) && has_digit(end + 2) && text[end] == ':') end += 3;
  const int minutes = end >= 5 ? pair_at(end - 2) : 0;
  if (hours >= 24 || minutes >= 60) return std::nullopt;
  const int sign = text[0] == '-' ? -1 : 1;
  text.remove_prefix(end);
  return sign * (hours * 60 + minutes) * 60;
}

bool replace_first(std::string& text, std::string_view from, std::string_view to) {
  const size_t at = text.find(from);
  if (at != std::string::npos) text.replace(at, from.size(), to);
  return at != std::string::npos;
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
