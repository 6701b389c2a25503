#pragma once

#include <string>
#include <string_view>

#include "formats/csv/cells.h"

namespace sig::csv {

// put_cell() at the end of a string.
inline void append_cell(std::string& row, std::string_view text, char separator, bool starts_line) {
  const size_t size = row.size();
  row.resize(size + 2 * text.size() + 2);
  row.resize(put_cell(&row[size], text, separator, starts_line) - row.data());
}

}  // namespace sig::csv
