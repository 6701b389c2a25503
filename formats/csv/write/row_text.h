#pragma once

#include "formats/table/style.h"
#include "kernels/base/rows.h"

namespace sig::csv {

// Neighbouring cells of a row that are of one kind.
struct Run {
  enum class Kind : uint8_t { values, time, text, number };
  Kind kind;
  int64_t first;  // Among the columns of its kind; text and numbers are counted together.
  int64_t count;
  std::string name;
};

// Everything needed to write any of a table's rows.
struct RowPlan {
  Style style;
  std::vector<Run> runs;
  int digits = 0;
  std::vector<std::string> keys{};  // For JSON: what comes before each cell, such as `,"speed":`. Else empty.
  // For each column of f64 rows, whether its source has it as f32. Empty if none is.
  std::vector<uint8_t> is_single{};
};

// Returns RowPlan::keys for cells with these names. A name that repeats gets a number.
std::vector<std::string> json_keys(const std::vector<std::string>& names);

// `text` with the style's decimal mark, if it is a number.
std::string with_mark(std::string_view text, const Style& style);

// Formats rows [first, end) as lines of text.
Bytes text_of_rows(const RowPlan& plan, const Schema& schema, const Rows& rows, int64_t first, int64_t end);

}  // namespace sig::csv
