#pragma once

#include "kernels/defaults/key.h"

namespace sig {

// Divides a table's columns into its key and the rest, which make up the schema of each series.
struct KeySplit {
  // Throws Error if no numeric column is left.
  KeySplit(Schema whole, std::vector<KeyColumn> key_columns);

  // A numeric column's number in a series, unless it belongs to the key.
  [[nodiscard]] std::optional<int64_t> in_series(int64_t column) const;

  Schema table;
  std::vector<KeyColumn> key;
  Schema series;
  std::vector<int64_t> numbers;  // For each numeric column of a series, the table's.
  std::vector<int64_t> texts;    // Likewise for the carried columns.
  int64_t table_texts;           // How many carried columns the table has.
};

}  // namespace sig
