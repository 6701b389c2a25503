#pragma once

#include <functional>

#include "formats/csv/detect/time_column.h"
#include "formats/table/style.h"

namespace sig::csv {

// How the time columns become ticks.
struct TimePlan : TimeColumns {
  int tick_exp = -9;
  bool newest_first = false;
  bool is_unit_in_doubt = false;  // This and the next are as in TimeAxis.
  bool may_wrap = false;
  int64_t period = 0;    // For times with no date, or dates with no year: the seconds until they wrap.
  Instrument axis;       // In ticks.
  bool indexed = false;  // The instrument's column gives each row's number.
};

// What the reader knows of the part of the file after the sample.
struct RestOfFile {
  double growth = 1;  // The file's size divided by the sample's.
  bool is_live = false;
  // The order of day and month that any of its rows shows in a column.
  std::function<DateOrder(const Layout&, size_t column)> find_order;
};

// Also fills in how `style` spells time. Throws Error where the time cannot be read, or is ambiguous.
TimePlan plan_time(const Evidence& table, const RestOfFile& remainder, Style& style, Reporter& reporter);

}  // namespace sig::csv
