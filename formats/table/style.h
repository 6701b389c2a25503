#pragma once

#include <string>
#include <vector>

#include <algorithm>
#include "formats/table/dates.h"
#include "formats/table/labels.h"
#include "kernels/base/schema.h"

namespace sig::csv {

// How a table was formatted: separator, decimal mark and times. The Schema carries it from reader to writer.
struct Style {
  char separator = ',';
  char decimal = '.';
  bool header = true;
  std::string header_mark;

  std::string time_name;
  TimeUnit unit;                      // Of numeric times.
  int decimals = 0;                   // The least number of decimals that a time is written with.
  std::vector<std::string> patterns;  // For dates: one for each time column, from left to right.
  bool has_day = true;
  bool has_offset = false;
  bool elapsed = false;  // Hours count on past 24.
  std::string zone;
  DateOrder order = DateOrder::unknown;
  std::string time_format;
  bool is_order_given = false;  // By `date-order`, rather than detected from the rows.
  bool is_unit_given = false;
  int64_t first_clock = 0;  // For times of day: the first row's, in seconds.

  [[nodiscard]] bool has_dates() const { return !patterns.empty(); }
  // Whether the dates end in Z.
  [[nodiscard]] bool is_utc() const {
    return std::ranges::any_of(patterns, [](const std::string& pattern) { return pattern.ends_with("%Z"); });
  }
};

void store_style(const Style& style, Schema& schema);

// Defaults stand in for whatever `schema` lacks.
Style load_style(const Schema& schema);

// Whether `schema`, or the schema that it was derived from, came from the CSV reader.
bool is_from_table(const Schema& schema);

}  // namespace sig::csv
