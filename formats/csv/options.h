#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/table/dates.h"
#include "formats/table/names.h"
#include "formats/table/selection.h"
#include "kernels/base/schema.h"
#include "kernels/base/settings.h"

namespace sig::csv {

// The CSV reader's options. Any that is empty or zero is detected from the file.
struct Options : Selection {
  SampleType type;
  std::optional<Rational> input_rate;

  std::string time_format;
  DateOrder date_order = DateOrder::unknown;
  std::string timezone;

  std::string doubtful_missing;  // Two numbers of `missing` that could be one with a decimal comma.
  std::vector<Assignment> column_types;
  char separator = 0;
  char decimal = 0;
  int64_t skip = 0;
  std::optional<bool> header;
  std::string encoding;
  std::string usual_time_unit;   // From ReadContext.
  bool has_typed_cells = false;  // If so, a cell such as 007 was a string. Not an option.
  bool may_have_count = false;   // A line above the rows may count them, as in XYZ files. Not an option.
};

// Throws UsageError.
Options read_options(const Settings& settings);

}  // namespace sig::csv
