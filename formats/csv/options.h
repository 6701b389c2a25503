#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/table/dates.h"
#include "kernels/base/schema.h"
#include "kernels/base/settings.h"

namespace sig::csv {

// One --where.
struct Condition {
  std::string column;  // With its escapes.
  std::string value;
};

// The reading flags. Whatever is empty or zero is found from the file.
struct Options {
  SampleType type;
  std::optional<Rational> input_rate;
  std::string time;
  std::string time_unit;
  std::string time_format;
  DateOrder date_order = DateOrder::unknown;
  std::string timezone;
  std::vector<double> missing_numbers;
  std::vector<std::string> missing_words;
  std::string doubtful_missing;  // Two of those numbers that could be one with a decimal comma.
  std::vector<std::string> select;
  std::vector<Condition> where;
  char separator = 0;
  char decimal = 0;
  int64_t skip = 0;
  std::optional<bool> header;
  std::string encoding;
  bool may_have_count = false;  // A line above the rows may count them, as in XYZ files. No flag sets it.
};

// Throws UsageError.
Options read_options(const Settings& settings);

}  // namespace sig::csv
