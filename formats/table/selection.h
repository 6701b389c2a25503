#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/base/rational.h"
#include "kernels/base/rows.h"
#include "kernels/base/settings.h"

namespace sig::csv {

// One item of the option `where`.
struct Condition {
  std::string column;  // Backslash escapes are still in place.
  std::string value;
};

// The options that choose columns, rows and the time, in any format. Empty ones were not given.
struct Selection {
  std::string time;
  std::string time_unit;
  std::vector<std::pair<double, int16_t>> missing_numbers;  // Each with its residual.
  std::vector<std::string> missing_words;
  bool keeps_sentinels = false;  // `missing=none`.
  std::vector<std::string> select;
  std::vector<Condition> where;
};

std::vector<Property> selection_properties();

// Throws UsageError.
Selection read_selection(const Settings& settings);

// Sets the cells that `missing` lists to NaN, in rows of floats. A complex cell must have no imaginary part.
void mark_missing(const Selection& selection, const Schema& schema, Rows& rows);

}  // namespace sig::csv
