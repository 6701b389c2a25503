#pragma once

#include <string>
#include <vector>

#include "formats/table/dates.h"
#include "formats/table/labels.h"
#include "kernels/base/format.h"

namespace sig::csv {

// How a table was spelled. It travels from reader to writer in Format::style.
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
  bool is_order_given = false;  // By a flag, as against found in the rows.
  bool is_unit_given = false;
  int64_t first_clock = 0;  // For times of day: the first row's, in seconds.

  [[nodiscard]] bool has_dates() const { return !patterns.empty(); }
};

void store_style(const Style& style, Format& format);

// Defaults stand in for whatever `format` lacks.
Style load_style(const Format& format);

// Whether `format`, or the format that it was derived from, came from the CSV reader.
bool is_from_table(const Format& format);

// Notes which of the file's columns are in `format`, so that `#3` can still be the file's third.
void store_kept(const std::vector<bool>& is_kept, Format& format);

// One flag for each column of the file. Those that are set are the numeric and side columns of `format`.
std::vector<bool> load_kept(const Format& format);

}  // namespace sig::csv
