#pragma once

#include <optional>
#include <string_view>

#include "kernels/base/rational.h"

// Interprets column names and other header words: time units, time names and identifiers.
namespace sig::csv {

// factor × 10^exponent seconds.
struct TimeUnit {
  std::string_view name = "s";
  int exponent = 0;
  int factor = 1;
};

// "ms", "msec", "[µs]", "minutes".
std::optional<TimeUnit> time_unit_named(std::string_view word);

// From "t [ns]", "Time (ms)", "t_us" or "timeMs".
std::optional<TimeUnit> time_unit_in(std::string_view name);

// Reads "-6 ms", or "0,000977" in `usual_unit`, exactly.
std::optional<Rational> seconds_in(std::string_view text, const TimeUnit& usual_unit);

enum class Likeness : uint8_t { none, partial, exact };

// "Time (s)" names a time exactly; "recv_time" partly; "T [°C]" not at all.
Likeness time_likeness(std::string_view name);

bool mentions_date(std::string_view name);

// Whether `name` may state a unit that time_unit_in() misreads: "Time [ticks]", "Time (10 ms)", "t_min".
bool has_odd_unit(std::string_view name);

// "site_no", "Sensor ID".
bool names_identifier(std::string_view name);

// "ERR", "OVER", "#DIV/0!": what loggers and spreadsheets write in place of a value.
bool is_fault_word(std::string_view cell);

// Whether a cell looks like one of a row of units.
bool is_unit(std::string_view cell);

}  // namespace sig::csv
