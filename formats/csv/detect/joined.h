#pragma once

#include "formats/csv/detect/layout.h"

// Concatenated files, and sensors that restart, have headers among their rows.
namespace sig::csv {

enum class LineKind : uint8_t {
  row,  // Or anything else that is no header.
  same_header,
  reordered,     // The header's names in another order.
  other_header,  // A different header that shares a name with the first, or names a time.
  names,         // A distinct word in each column where the rows have values.
};

LineKind judge_line(std::span<const Cell> cells, const Layout& layout, const Options& options);

// For a reordered header: the table's column for each of its cells.
std::vector<size_t> order_of_columns(std::span<const Cell> cells, const Layout& layout);

// Whether these could be the header's names after a serial line lost or garbled some bytes.
bool is_damaged_header(std::span<const Cell> cells, const Layout& layout);

// If `above` holds another table than the one with these `names` and this `row`, returns the index of the
// record after that table, else 0. A list of settings does not count.
size_t end_of_earlier_table(std::span<const Record> above, std::span<const std::string> names,
                            const Record& row);

// Each of several joined files may start with a BOM.
inline std::string_view without_bom(std::string_view text) {
  return text.substr(text.starts_with("\uFEFF") ? 3 : 0);
}

}  // namespace sig::csv
