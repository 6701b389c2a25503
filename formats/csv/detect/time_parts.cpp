#include "formats/csv/detect/time_parts.h"

#include <algorithm>
#include <charconv>
#include <chrono>

#include <cmath>
#include "formats/table/labels.h"
#include "kernels/base/error.h"
#include "kernels/base/words.h"

namespace sig::csv {
namespace {

// The whole names of the parts, from the largest on. "mm" is the month if there is none yet.
constexpr auto kPartNames = std::to_array<std::pair<TimePart, std::string_view>>({
    {TimePart::year, " year yr yy yyyy jahr "},
    {TimePart::month, " month mon mo mm monat "},
    {TimePart::day, " day dy dd tag "},
    {TimePart::day_of_year, " doy yday dayofyear "},
    {TimePart::hour, " hour hr hh stunde "},
    {TimePart::minute, " minute min mn mm "},
    {TimePart::second, " second seconds sec secs ss sekunde "},
    {TimePart::milli, " millisecond milliseconds msec "},
});

std::string joined_words(const std::string& name) {
  std::string joined;
  for (const std::string& word : words_of(name)) joined += word;
  return joined;
}

bool has_part(const TimeColumns& time, TimePart part) { return std::ranges::count(time.parts, part) > 0; }

void add_part(TimeColumns& time, size_t column, TimePart part) {
  time.parts.resize(time.columns.size(), TimePart::text);
  time.columns.push_back(column);
  time.parts.push_back(part);
}

// "min" may be a minimum, and "mm" rain. They are minutes after a month named MM, or if the hours repeat.
bool may_be_minutes(const Evidence& table, size_t column, const TimeColumns& time) {
  const auto name_of_column = [&](size_t at) { return joined_words(table.layout.names[at]); };
  if (!lists(" min mm ", name_of_column(column)) || !table.options.time.empty() ||
      std::ranges::count(time.columns, "mm", name_of_column) > 0)
    return true;
  const Trend hours = trend_of(table, time, table.options.date_order);
  return hours.rises + hours.falls + 1 < hours.read;
}

// Adds those of `columns` that are named as parts, from `largest` on. A unit counts only below a larger one.
void add_named_parts(const Evidence& table, std::span<const size_t> columns, TimePart largest,
                     TimeColumns& time) {
  for (const auto& [part, names] : kPartNames) {
    const bool needs_larger =
        part > TimePart::hour && !has_part(time, static_cast<TimePart>(static_cast<int>(part) - 1));
    if (part < largest || needs_larger || (part == TimePart::day_of_year && has_part(time, TimePart::day)))
      continue;
    const auto found = std::ranges::find_if(columns, [&, &list = names](size_t column) {
      return table.profiles[column].numbers > 0 && std::ranges::count(time.columns, column) == 0 &&
             lists(list, joined_words(table.layout.names[column]));
    });
    if (found != columns.end() && (part != TimePart::minute || may_be_minutes(table, *found, time)))
      add_part(time, *found, part);
  }
}

// The fraction of a second that a name such as "stamp.nanosec" ends in.
std::optional<TimePart> fraction_named(const std::string& name) {
  const std::vector<std::string> words = words_of(name);
  const int exponent = words.empty() ? 0 : time_unit_named(words.back()).value_or(TimeUnit()).exponent;
  if (exponent == 0 || exponent < -9) return std::nullopt;
  return static_cast<TimePart>(static_cast<int>(TimePart::second) - exponent / 3);
}

// Whether these neighbours are named like "tv_sec" and "tv_usec", and the second stays below one second.
bool is_split_second(const Evidence& table, size_t column) {
  const auto fraction = fraction_named(table.layout.names[column + 1]);
  if (!fraction) return false;
  std::vector<std::string> first = words_of(table.layout.names[column]);
  std::vector<std::string> second = words_of(table.layout.names[column + 1]);
  if (first.empty() || time_unit_named(first.back()).value_or(TimeUnit{""}).name != "s") return false;
  first.pop_back();
  second.pop_back();
  const auto is_whole = [&](size_t at) {
    return table.profiles[at].numbers > 0 && table.profiles[at].integers == table.profiles[at].numbers;
  };
  return first == second && is_whole(column) && is_whole(column + 1) &&
         trend_of(table, {TimeColumns::Kind::number, {column + 1}}, DateOrder::unknown).largest <
             std::pow(10.0L, decimals_of(*fraction));
}

bool set_zone(std::string_view cell, Date& date) {
  if (const auto offset = take_offset(cell)) {
    date.offset = offset;
    return cell.empty();
  }
  if (cell.empty() || cell.size() > 5 || !std::ranges::all_of(cell, is_letter)) return false;
  date.set_zone(cell);
  return true;
}

// A column with another name counts only if it follows the time, and all its zones are known.
bool holds_zones(const Evidence& table, size_t column, bool follows_time) {
  const std::vector<std::string> words = words_of(table.layout.names[column]);
  const bool is_named =
      std::ranges::any_of(words, [](const std::string& word) { return lists(" tz timezone ", word); }) ||
      joined_words(table.layout.names[column]) == "timezone";
  if (!is_named && !(follows_time && table.profiles[column].words > 0)) return false;
  return std::ranges::all_of(table.rows, [&](const Record* row) {
    Date date;
    const std::string_view cell = row->text(column);
    return set_zone(cell, date) && (is_named || (date.offset && cell.size() > 2 && cell == date.zone.data()));
  });
}

bool is_readable(const Evidence& table, const TimeColumns& time) {
  const DateOrder given = table.options.date_order;
  const auto reads = [&](DateOrder order) {
    return 10 * trend_of(table, time, order).read >= 9 * std::ssize(table.rows);
  };
  return reads(given) || (given == DateOrder::unknown && reads(DateOrder::mdy));
}

// Reads digits, and for seconds a fraction too.
bool read_part(std::string_view cell, TimePart part, Date& date) {
  int number = 0;
  const auto [stop, failure] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  std::string_view rest(stop, cell.data() + cell.size());
  if (part == TimePart::second && (rest.starts_with('.') || rest.starts_with(',')))
    rest.remove_prefix(1 + date.read_fraction(rest.substr(1)));
  if (failure != std::errc() || number < 0 || !(rest.empty() || rest == ".0")) return false;
  if (part == TimePart::year) date.year = number + (cell.size() > 2 ? 0 : (number < 69 ? 2000 : 1900));
  if (part == TimePart::month) date.month = number;
  if (part == TimePart::day) date.day = number;
  if (part == TimePart::day_of_year) {
    namespace chrono = std::chrono;
    const chrono::year_month_day day(chrono::sys_days(chrono::year(date.year) / 1 / 1) +
                                     chrono::days(number - 1));
    if (number > 366 || day.year() != chrono::year(date.year)) return false;
    date.month = static_cast<int>(static_cast<unsigned>(day.month()));
    date.day = static_cast<int>(static_cast<unsigned>(day.day()));
  }
  if (part == TimePart::hour) date.hour = number;
  if (part == TimePart::minute) date.minute = number;
  if (part == TimePart::second) date.second = number;
  if (part > TimePart::second) {
    if (number >= power_of_ten(decimals_of(part))) return false;
    date.attoseconds += number * static_cast<int64_t>(power_of_ten(18 - decimals_of(part)));
  }
  (part < TimePart::hour ? date.has_day : date.has_clock) = true;
  return true;
}

}  // namespace

TimeColumns with_parts(const Evidence& table, TimeColumns found) {
  using Kind = TimeColumns::Kind;
  const std::vector<std::string>& names = table.layout.names;
  std::vector<size_t> named;
  for (size_t column = 0; column < names.size(); ++column) {
    if (!names[column].empty() && is_letter(names[column][0])) named.push_back(column);
  }
  const auto yields_to = [&](const TimeColumns& other) {
    return found.columns.empty() || std::ranges::count(other.columns, found.columns[0]) > 0 ||
           (found.kind == Kind::number && time_likeness(names[found.columns[0]]) != Likeness::exact);
  };
  TimeColumns calendar{Kind::date, {}};
  add_named_parts(table, named, TimePart::year, calendar);
  const bool has_date = has_part(calendar, TimePart::year) &&
                        (has_part(calendar, TimePart::month) || has_part(calendar, TimePart::day_of_year));
  if (has_date && yields_to(calendar) && is_readable(table, calendar)) {
    found = calendar;
  } else if (found.kind == Kind::date && found.columns.size() == 1) {
    // A date, and beside it the hour.
    TimeColumns hourly = found;
    add_named_parts(table, named, TimePart::hour, hourly);
    const auto has_clock = [&](const Record* row) {
      return scan_date(row->text(found.columns[0]), DateOrder::unknown).value_or(Date()).has_clock;
    };
    if (!hourly.parts.empty() && std::ranges::none_of(table.rows, has_clock) && is_readable(table, hourly))
      found = hourly;
  }
  for (const size_t column : named) {
    if (column + 1 == names.size() || !is_split_second(table, column)) continue;
    const TimeColumns pair{Kind::number,
                           {column, column + 1},
                           {TimePart::second, fraction_named(names[column + 1]).value_or(TimePart::nano)}};
    if (found.kind != Kind::date && found.parts.empty() && yields_to(pair)) found = pair;
  }
  if (found.kind != Kind::date) return found;
  const size_t last = std::ranges::max(found.columns);
  for (const size_t column : named) {
    if (!holds_zones(table, column, column == last + 1) || std::ranges::count(found.columns, column) > 0)
      continue;
    add_part(found, column, TimePart::zone);
    break;
  }
  return found;
}

std::optional<TimeColumns> piece_together(const Evidence& table, const std::vector<size_t>& columns) {
  using Kind = TimeColumns::Kind;
  if (columns.size() < 2) return std::nullopt;
  if (columns.size() > kMostTimeColumns)
    throw Error("`time` names {} columns, and the limit is {}", columns.size(), kMostTimeColumns);
  if (!table.options.time_format.empty())
    return columns.size() > 2 ? std::optional(TimeColumns{Kind::date, columns}) : std::nullopt;
  const auto fraction = fraction_named(table.layout.names[columns.back()]);
  if (columns.size() == 2 && fraction && table.profiles[columns[0]].is_numeric())
    return TimeColumns{Kind::number, columns, {TimePart::second, *fraction}};

  TimeColumns time{Kind::date, {}};
  std::vector<size_t> numbers;
  std::optional<size_t> zone;
  for (const size_t column : columns) {
    if (holds_zones(table, column, true)) {
      zone = column;
    } else {
      (table.profiles[column].is_numeric() ? numbers : time.columns).push_back(column);
    }
  }
  const bool has_text = !time.columns.empty();
  add_named_parts(table, numbers, has_text ? TimePart::hour : TimePart::year, time);
  if (columns.size() == 2 && !zone && time.columns.size() < 2) return std::nullopt;
  // Columns with other names are the next smaller parts, in the order given.
  for (const size_t column : numbers) {
    if (std::ranges::count(time.columns, column) > 0) continue;
    const TimePart last =
        time.parts.empty() ? (has_text ? TimePart::day : TimePart::text) : time.parts.back();
    const TimePart next =
        last == TimePart::day ? TimePart::hour : static_cast<TimePart>(static_cast<int>(last) + 1);
    add_part(time, column,
             fraction_named(table.layout.names[column]).value_or(std::min(next, TimePart::nano)));
  }
  if (zone) add_part(time, *zone, TimePart::zone);
  return time.parts.empty() && columns.size() == 2 ? std::nullopt : std::optional(time);
}

std::optional<Date> read_parts(std::span<const std::string_view> cells, std::span<const TimePart> parts,
                               DateOrder order, const std::string& format) {
  const auto texts = static_cast<size_t>(std::ranges::count(parts, TimePart::text));
  std::optional<Date> date = texts > 0 ? read_date(cells.first(texts), {}, order, format) : Date();
  for (size_t i = texts; date && i < cells.size(); ++i) {
    const std::string_view cell = trimmed(cells[i]);
    if (!(parts[i] == TimePart::zone ? set_zone(cell, *date) : read_part(cell, parts[i], *date)))
      return std::nullopt;
  }
  return date;
}

}  // namespace sig::csv
