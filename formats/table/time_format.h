#pragma once

#include "formats/table/dates.h"

// The option `time-format`. Its patterns are strptime's, but are parsed here, because strptime skips %Z, %G
// and %V, ignores %p beside %H, and reads %s in the machine's zone.
namespace sig::csv {

// `pattern` with %T, %c and the like spelled out. Throws UsageError for a directive that is unknown, or that
// has no meaning without another, such as %I without %p.
std::string expand_pattern(std::string_view pattern);

// Parses `text` with an expanded pattern. If the fields contradict one another, Date::exists() is false.
std::optional<Date> parse_date(std::string_view text, std::string_view pattern);

// Whether an expanded pattern has a directive with one of these letters.
bool has_directive(std::string_view pattern, std::string_view letters);

// Dates with no year start in 1970, and start again after this many seconds.
constexpr int64_t kSecondsPerYear = 365 * kSecondsPerDay;

// Whether an expanded pattern gives a day of the year, but not the year.
bool lacks_year(std::string_view pattern);

}  // namespace sig::csv
