#include "formats/table/time_bound.h"

#include <algorithm>

#include "formats/table/style.h"
#include "formats/table/time_format.h"
#include "formats/table/zone.h"
#include "formats/text/chars.h"
#include "formats/text/numbers.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

std::optional<Date> date_in(std::string_view text, const Style& style) {
  if (!style.time_format.empty()) {
    if (const auto date = parse_date(text, style.time_format)) return date;
  }
  // Digits alone are a date only where the input has dates.
  const bool only_digits = std::ranges::all_of(text, is_digit);
  if (only_digits && !style.has_dates()) return std::nullopt;
  DateOrder order = style.order;
  auto date = scan_date(text, order);
  if (date && date->needs_order && order == DateOrder::unknown) {
    if (date->day <= 12 && date->month <= 12 && date->day != date->month) {
      throw Error("{} could have the day or the month first; write it as 2026-03-14", shown(text));
    }
    if (date->month > 12) date = scan_date(text, DateOrder::mdy);
  }
  return date && only_digits && !date->exists() ? std::nullopt : date;
}

bool is_placed(const Style& style) { return style.has_offset || !style.zone.empty(); }

int offset_of(Date date, const Style& style, const Schema& schema, std::string_view text) {
  if (date.zone[0] != 0 && !style.zone.empty()) Zone(style.zone).resolve_abbreviation(date);
  if (date.has_unclear_zone()) throw Error("{} has {}", shown(text), describe_unclear_zone(date, style.zone));
  if (date.offset) return *date.offset;
  if (style.zone.empty()) return schema.time.utc_offset;
  const std::optional<int> offset = Zone(style.zone).offset_of_next(date.local_seconds());
  if (!offset) throw Error("{} is a time that clocks in {} skip", shown(text), style.zone);
  return *offset;
}

Rational bound_of(std::string_view text, const Schema& schema) {
  text = trimmed(text);
  const Style style = load_style(schema);
  const std::optional<Date> date = date_in(text, style);
  if (!date) {
    if (const auto seconds = seconds_in(text, style.unit)) return *seconds / schema.time.tick();
    throw UsageError(
        "`start`, `end` and `origin` take a number or a date such as 2026-03-14T10:00:00, not {}",
        shown(text));
  }
  if (!date->exists()) throw Error("the date {} does not exist", shown(text));
  if (style.has_dates() && date->has_day != style.has_day) {
    throw Error("{} has {} day, but the input's times have {}", shown(text), date->has_day ? "a" : "no",
                style.has_day ? "one" : "none");
  }
  int64_t seconds = date->local_seconds() - offset_of(*date, style, schema, text);
  // A time more than half a day before the first row is on the next day, as it would be among the rows.
  if (!date->has_day && !style.elapsed && seconds + date->period() / 2 < style.first_clock)
    seconds += date->period();
  if (lacks_year(style.time_format) && parse_date(text, style.time_format) &&
      seconds + kSecondsPerYear / 2 < style.first_clock)
    seconds += kSecondsPerYear;
  return (seconds + Rational(date->attoseconds, power_of_ten(18))) / schema.time.tick();
}

}  // namespace
}  // namespace sig::csv

sig::Rational sig::parse_time_bound(std::string_view text, const Schema& schema) {
  return csv::bound_of(text, schema);
}

void sig::share_time_flags(const Schema& input, Settings& settings) {
  const csv::Style style = csv::load_style(input);
  settings.set("timezone", style.zone);
  if (settings.has("date-order") && style.is_order_given && style.order != csv::DateOrder::unknown)
    settings.set("date-order", std::string(name_of(style.order)));
}

bool sig::may_differ_in_zone(const Schema& a, const Schema& b) {
  const csv::Style ours = csv::load_style(a);
  const csv::Style theirs = csv::load_style(b);
  return ours.has_dates() && theirs.has_dates() && csv::is_placed(ours) != csv::is_placed(theirs) &&
         a.time.utc_offset != b.time.utc_offset;
}

sig::Message sig::describe_zone_doubt(const std::string& a, const std::string& b) {
  return Message(
      "of {} and {}, only one has dates with an offset, and the other's are taken as UTC; see `timezone`", a,
      b);
}

void sig::warn_of_other_clock(const Schema& input, const Schema& other, Reporter& reporter) {
  const csv::Style ours = csv::load_style(input);
  if (may_differ_in_zone(input, other)) {
    reporter.warn(
        Code::guessed, "{} dates have no offset and are taken as UTC, though {} have one; see `timezone`",
        csv::is_placed(ours) ? "its" : "the input's", csv::is_placed(ours) ? "the input's" : "its own");
  }
}

std::string sig::given_time_unit(const Schema& input) {
  const csv::Style style = csv::load_style(input);
  return style.is_unit_given && !style.has_dates() ? std::string(style.unit.name) : "";
}
