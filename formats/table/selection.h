#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/base/rational.h"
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
  std::vector<double> missing_numbers;
  std::vector<std::string> missing_words;
  std::vector<std::string> select;
  std::vector<Condition> where;
};

std::vector<Property> selection_properties();

// Throws UsageError.
Selection read_selection(const Settings& settings);

}  // namespace sig::csv
