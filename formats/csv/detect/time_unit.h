#pragma once

#include "formats/csv/detect/time_column.h"
#include "formats/table/labels.h"

namespace sig::csv {

struct FoundUnit {
  TimeUnit unit;
  bool from_units_row = false;
  bool is_stated = true;  // False if the unit comes from the size of the numbers, or is the default.
  std::string doubt;      // Why it may be wrong, if there is a reason.
};

// Finds a numeric time column's unit: from `time-unit`, the header, the size of a Unix time, or else seconds.
FoundUnit find_unit(const Evidence& table, size_t column, const Trend& trend);

}  // namespace sig::csv
