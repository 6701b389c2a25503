#include "formats/csv/detect/time_column.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "formats/csv/detect/time_parts.h"
#include "formats/io/arrival.h"
#include "formats/table/labels.h"
#include "formats/table/names.h"
#include "formats/table/time_format.h"
#include "kernels/base/error.h"
#include "kernels/base/words.h"

namespace sig::csv {
namespace {

using Kind = TimeColumns::Kind;

bool holds_numbers(const Profile& profile) { return profile.numbers > 0 && profile.is_numeric(); }
bool holds_dates(const Profile& profile) {
  return profile.dates > 0 && 2 * profile.dates >= profile.filled();
}
bool holds_clocks(const Profile& profile) { return 2 * profile.clocks > profile.filled(); }

// Whether `holds` is true of each cell of the column that has `content`.
template <class Holds>
bool every(const Evidence& table, size_t column, Content content, Holds holds) {
  return std::ranges::all_of(table.rows, [&](const Record* row) {
    return row->content(column) != content || holds(row->text(column));
  });
}

// 20260314 or 20260314100000. Eight or ten digits could as well be seconds, so they need a `hint`.
bool holds_compact_dates(const Evidence& table, size_t column, bool hint) {
  const Profile& profile = table.profiles[column];
  if (!holds_numbers(profile) || profile.integers != profile.numbers || !table.options.time_unit.empty() ||
      time_unit_in(table.layout.names[column])) {
    return false;
  }
  return every(table, column, Content::number, [&](std::string_view cell) {
    const auto date = hint || cell.size() > 10 ? scan_date(cell, DateOrder::unknown) : std::nullopt;
    return date && date->exists() && date->year >= 1800 && date->year <= 2100;
  });
}

bool holds_days(const Evidence& table, size_t column, bool hint) {
  if (!holds_dates(table.profiles[column])) return holds_compact_dates(table, column, hint);
  return every(table, column, Content::date, [](std::string_view cell) {
    const auto date = scan_date(cell, DateOrder::unknown);
    return date && date->hour + date->minute + date->second == 0;
  });
}

// 18.00.00 or 180000 counts as a time of day only in a column with a name such as "Time".
bool holds_named_clocks(const Evidence& table, size_t column) {
  const std::string& name = table.layout.names[column];
  if (time_likeness(name) != Likeness::exact || mentions_date(name) || time_unit_in(name) ||
      !table.options.time_unit.empty() || table.profiles[column].filled() == 0) {
    return false;
  }
  const auto is_clock = [](std::string_view cell) {
    const auto clock = scan_clock(cell);
    return cell.size() >= 6 && clock && clock->exists() && clock->hour <= 24;
  };
  return table.profiles[column].integers == table.profiles[column].numbers &&
         every(table, column, Content::number, is_clock) && every(table, column, Content::date, is_clock);
}

// With spaces as the separator, AM or PM is a column of its own. This adds it to the time's columns.
TimeColumns with_half_day(const Evidence& table, std::vector<size_t> columns) {
  const size_t next = columns.back() + 1;
  const auto is_half = [](std::string_view cell) {
    return lower_case(cell) == "am" || lower_case(cell) == "pm";
  };
  if (next < table.profiles.size() && holds_clocks(table.profiles[next - 1]) &&
      !table.profiles[next].is_numeric() && table.profiles[next].words > 0 &&
      every(table, next, Content::word, is_half)) {
    columns.push_back(next);
  }
  return {Kind::date, std::move(columns)};
}

TimeColumns single(const Evidence& table, size_t column) {
  const Profile& profile = table.profiles[column];
  if (holds_dates(profile) || holds_clocks(profile)) return with_half_day(table, {column});
  const std::string& format = table.options.time_format;
  const bool by_format = !format.empty() && every(table, column, Content::number, [&](std::string_view cell) {
    return parse_date(cell, format).has_value();
  });
  if (!holds_numbers(profile)) return {};
  const bool compact =
      by_format || holds_compact_dates(table, column, mentions_date(table.layout.names[column]));
  return {compact ? Kind::date : Kind::number, {column}};
}

// Pairs a time-of-day column with the nearest date column, preferring the one on its left.
TimeColumns paired(const Evidence& table, size_t clock) {
  for (size_t distance = 1; distance < table.profiles.size(); ++distance) {
    for (const size_t day : {clock - distance, clock + distance}) {
      if (day >= table.profiles.size()) continue;
      const std::string& name = table.layout.names[day];
      if (distance > 1 && time_likeness(name) != Likeness::exact) continue;
      if (holds_days(table, day, name.empty() || mentions_date(name)))
        return with_half_day(table, {day, clock});
    }
  }
  return {};
}

Trend best_trend(const Evidence& table, const TimeColumns& time) {
  if (time.kind != Kind::date || table.options.date_order != DateOrder::unknown) {
    return trend_of(table, time, table.options.date_order);
  }
  const Trend day_first = trend_of(table, time, DateOrder::dmy);
  if (day_first.advances() && day_first.read == std::ssize(table.rows)) return day_first;
  const Trend month_first = trend_of(table, time, DateOrder::mdy);
  return month_first.read >= day_first.read ? month_first : day_first;
}

using Rank = std::tuple<bool, int, bool, int, int64_t>;

// Of an interval's start and end, the start counts.
int earliness(const std::string& name) {
  for (const std::string& word : words_of(name)) {
    if (lists(" start starts begin from since von beginn anfang ", word)) return 1;
    if (lists(" end ends until till to stop bis ende ", word)) return -1;
  }
  return 0;
}

// Nothing if these columns cannot be the time.
std::optional<Rank> rank_of(const Evidence& table, const TimeColumns& time, Likeness likeness) {
  const Trend trend = best_trend(table, time);
  const bool exact = likeness == Likeness::exact;
  const bool dated = time.kind == Kind::date && !holds_clocks(table.profiles[time.columns[0]]);
  if (trend.read == 0 || (!exact && !trend.advances() && !(dated && trend.varies()))) return std::nullopt;
  if (keeps_rows(table.hint) && trend.read < std::ssize(table.rows)) return std::nullopt;
  int points = exact ? (dated || trend.advances() ? 8 : 5) : dated && trend.advances() ? 6 : 4;
  if (time.kind == Kind::date && !dated) points -= exact ? 3 : 1;
  return Rank{trend.varies(), points, trend.advances(), earliness(table.layout.names[time.columns[0]]),
              2 * (trend.rises + trend.falls) + std::ssize(time.columns)};
}

TimeColumns by_name_and_content(const Evidence& table) {
  TimeColumns best;
  Rank best_rank;  // Below any real rank, whose points are positive.
  for (size_t column = 0; column < table.profiles.size(); ++column) {
    const Profile& profile = table.profiles[column];
    Likeness likeness = time_likeness(table.layout.names[column]);
    if (likeness == Likeness::none && !holds_dates(profile) && !holds_clocks(profile)) continue;
    // After the first column, a T that rises is a temperature.
    if (column > 0 && table.layout.names[column] == "T" && holds_numbers(profile)) continue;
    const bool is_clock =
        holds_clocks(profile) || (profile.words < profile.filled() && holds_named_clocks(table, column));
    TimeColumns time = is_clock ? paired(table, column) : TimeColumns();
    if (time.kind == Kind::none) time = single(table, column);
    if (time.kind == Kind::none) continue;
    likeness = std::max(likeness, time_likeness(table.layout.names[time.columns[0]]));
    if (const auto rank = rank_of(table, time, likeness); rank && *rank > best_rank) {
      best = std::move(time);
      best_rank = *rank;
    }
  }
  return best;
}

TimeColumns named_by_flag(const Evidence& table) {
  const auto& names = table.layout.names;
  std::vector<size_t> columns = find_columns(table.options.time, names, "time");
  if (columns.size() > 1 && names[columns[0]] == names[columns[1]] && !names[columns[0]].empty())
    columns = {columns[0]};
  if (auto pieced = piece_together(table, columns)) return *pieced;
  if (columns.size() == 2) {
    if (holds_clocks(table.profiles[columns[0]])) std::swap(columns[0], columns[1]);
    return with_half_day(table, columns);
  }
  if (table.layout.instrument && table.profiles[columns[0]].filled() == 0) return {Kind::instrument, columns};
  TimeColumns time = single(table, columns[0]);
  if (time.kind != Kind::none) return time;
  return {table.profiles[columns[0]].filled() == 0 ? Kind::number : Kind::date, columns};
}

TimeColumns of_instrument(const Evidence& table) {
  const Profile& first = table.profiles[0];
  const std::string name = lower_case(table.layout.names[0]);
  const Trend trend = trend_of(table, {Kind::number, {0}}, DateOrder::unknown);
  const bool counts = first.integers == first.filled() && trend.falls == 0 && trend.rises + 1 == trend.read &&
                      (name == "x" || trend.last - trend.first == trend.rises);
  if (first.filled() == 0 || (counts && table.profiles.size() > 1)) return {Kind::instrument, {0}};
  if (name == "x" && trend.falls == 0) return {Kind::number, {0}};
  return {Kind::instrument, {}};
}

TimeColumns first_if_monotonic(const Evidence& table) {
  // A column that is named as the time is chosen even if it is unreadable, so that the fault is reported.
  for (size_t column = 0; column < table.profiles.size(); ++column) {
    if (time_likeness(table.layout.names[column]) == Likeness::exact &&
        !table.profiles[column].is_numeric()) {
      return {Kind::date, {column}};
    }
  }
  TimeColumns time = single(table, 0);
  if (time.kind == Kind::none || table.profiles.size() < 2) return {};
  const Trend trend = best_trend(table, time);
  time.guessed = true;
  return trend.varies() && (trend.rises == 0 || trend.falls == 0) ? time : TimeColumns();
}

// Times of day and dates with no year wrap round. This adds the whole periods that bring `seconds` nearest to
// `last`.
long double unwrapped(long double seconds, long double last, const Date& date, bool has_no_year) {
  if (date.has_day && !has_no_year) return seconds;
  const int64_t period = date.has_day ? kSecondsPerYear : date.period();
  return last + std::remainder(seconds - last, static_cast<long double>(period));
}

}  // namespace

std::optional<Date> read_date(std::span<const std::string_view> cells, std::span<const TimePart> parts,
                              DateOrder order, const std::string& format) {
  if (!parts.empty()) return read_parts(cells, parts, order, format);
  if (cells.size() == 1) return format.empty() ? scan_date(cells[0], order) : parse_date(cells[0], format);
  std::string rest(cells[1]);
  for (const std::string_view cell : cells.subspan(2)) rest.append(" ").append(cell);
  auto date = format.empty() ? scan_date(cells[0], order) : std::nullopt;
  if (!date || !date->has_day) {
    const std::string whole = std::string(cells[0]) + " " + rest;
    return format.empty() ? scan_date(whole, order) : parse_date(whole, format);
  }
  const auto clock = scan_clock(rest);
  if (!clock) return std::nullopt;
  date->set_clock(*clock);
  return date;
}

std::optional<Date> read_date(const Record& row, const TimeColumns& time, DateOrder order,
                              const std::string& format) {
  std::array<std::string_view, kMostTimeColumns> cells;
  for (size_t i = 0; i < time.columns.size(); ++i) cells.at(i) = row.text(time.columns[i]);
  return read_date(std::span(cells).first(time.columns.size()), time.parts, order, format);
}

DateOrder order_shown_by(std::string_view cell) {
  const auto date = scan_date(cell, DateOrder::dmy);
  if (!date || !date->needs_order || (date->day > 12) == (date->month > 12)) return DateOrder::unknown;
  if (date->day > 31) return DateOrder::ymd;
  return date->day > 12 ? DateOrder::dmy : DateOrder::mdy;
}

Trend trend_of(const Evidence& table, const TimeColumns& time, DateOrder order) {
  Trend trend;
  std::vector<double> steps;
  const bool has_no_year = lacks_year(table.options.time_format);
  for (const Record* row : table.rows) {
    long double value = 0;
    if (time.kind == Kind::date) {
      const auto date = read_date(*row, time, order, table.options.time_format);
      if (!date || !date->exists()) continue;
      value = static_cast<long double>(date->ticks(-9)) / 1e9L;
      if (trend.read > 0) value = unwrapped(value, trend.last, *date, has_no_year);
    } else {
      const auto number = read_number(row->text(time.columns[0]), table.profiles[time.columns[0]].marks);
      const auto decimal = number ? decimal_of(*number) : std::nullopt;
      if (!decimal) continue;
      // A double would make neighbouring nanosecond stamps equal.
      value = decimal->exponent == 0 ? static_cast<long double>(decimal->digits) : value_of<double>(*number);
    }
    if (trend.read++ == 0) trend.first = trend.last = value;
    if (value != trend.last) steps.push_back(static_cast<double>(std::abs(value - trend.last)));
    trend.rises += value > trend.last ? 1 : 0;
    trend.falls += value < trend.last ? 1 : 0;
    trend.largest = std::max(trend.largest, std::abs(value));
    trend.last = value;
  }
  const auto middle = steps.begin() + std::ssize(steps) / 2;
  std::ranges::nth_element(steps, middle);
  if (!steps.empty()) trend.step = *middle;
  return trend;
}

TimeColumns find_time_columns(const Evidence& table) {
  const Options& options = table.options;
  if (options.time == "none" && std::ranges::count(table.layout.names, "none") == 0) return {};
  if (stamps_pieces(options.time) && std::ranges::count(table.layout.names, options.time) == 0)
    return {Kind::arrival, {}};
  if (!options.time.empty()) return named_by_flag(table);
  // A single numeric column holds values, unless the caller wants times, as `like` does.
  const bool wants_time = table.hint == ReadHint::resample && !options.input_rate;
  const bool is_lone = table.profiles.size() == 1 && table.profiles[0].is_numeric();
  TimeColumns time = is_lone && !wants_time ? TimeColumns() : by_name_and_content(table);
  if (needs_time(table.hint) && options.time_format.empty()) time = with_parts(table, time);
  if (time.kind != Kind::none) return time;
  if (table.layout.instrument) return of_instrument(table);
  const bool describes_time =
      !options.input_rate && !(options.time_unit.empty() && options.time_format.empty());
  const bool shows_time =
      table.hint == ReadHint::report && !options.input_rate && !read_number(table.layout.names[0], {});
  return wants_time || describes_time || shows_time ? first_if_monotonic(table) : TimeColumns();
}

}  // namespace sig::csv
