#include "elements/formats/csv/time_bound.h"

#include <algorithm>

#include "elements/formats/csv/cells.h"
#include "elements/formats/csv/numbers.h"
#include "elements/formats/csv/style.h"
#include "elements/formats/csv/zone.h"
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

int offset_of(const Date& date, const Style& style, const Format& format, std::string_view text) {
  if (date.offset) return *date.offset;
  if (style.zone.empty()) return format.utc_offset;
  const std::optional<int> offset = Zone(style.zone).offset_of_next(date.local_seconds());
  if (!offset) throw Error("{} is a time that clocks in {} skip", shown(text), style.zone);
  return *offset;
}

Rational bound_of(std::string_view text, const Format& format) {
  text = trimmed(text);
  const Style style = load_style(format);
  const std::optional<Date> date = date_in(text, style);
  if (!date) {
    if (const auto seconds = seconds_in(text, style.unit)) return *seconds / format.tick();
    throw UsageError("--start and --end take a number or a date such as 2026-03-14T10:00:00, not {}",
                     shown(text));
  }
  if (!date->exists()) throw Error("the date {} does not exist", shown(text));
  if (style.has_dates() && date->has_day != style.has_day) {
    throw Error("{} has {} day, but the input's times have {}", shown(text), date->has_day ? "a" : "no",
                style.has_day ? "one" : "none");
  }
  const Rational seconds = date->local_seconds() - offset_of(*date, style, format, text);
  return (seconds + Rational(date->attoseconds, power_of_ten(18))) / format.tick();
}

}  // namespace
}  // namespace sig::csv

sig::Rational sig::parse_time_bound(std::string_view text, const Format& format) {
  return csv::bound_of(text, format);
}
