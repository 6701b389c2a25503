#pragma once

#include "formats/csv/detect/instrument.h"
#include "formats/csv/detect/sample.h"
#include "formats/io/reader.h"
#include "kernels/base/diagnostic.h"

namespace sig::csv {

// Where a table's rows start, and what shape they have.
struct Layout {
  char separator = ',';
  size_t width = 0;
  size_t least = 0;                 // A row needs at least this many cells.
  size_t most = 0;                  // Cells past this many must be empty.
  std::vector<bool> holds_values;   // For each column: whether most of its cells are numbers or dates.
  std::vector<bool> holds_strings;  // For JSON: whether each column has strings and no numbers.

  int64_t header_line = 0;         // 0 where there is no header.
  std::string header_mark;         // Of a commented header.
  std::vector<std::string> names;  // One for each column; empty without a header.
  std::vector<std::string> units;  // From a row below the header.
  std::optional<Instrument> instrument;
  std::vector<std::string> preamble;  // The last lines above the rows, which recur in concatenated files.

  int64_t count_line = 0;  // Of a line that says how many rows there are; 0 where there is none.
  int64_t stated_count = 0;

  size_t start = 0;  // Of the first row, in the text.
  int64_t start_line = 0;
  std::vector<Diagnostic> warnings;

  [[nodiscard]] bool fits(const Record& row) const { return row.cells.size() >= least && row.filled <= most; }
};

// Whether a line such as `#1,0,1` has the cells of a row, if its first one is taken as a label.
bool looks_like_row(std::span<const Cell> cells, const Layout& layout, const Options& options);

// A layout, and the sample rows that it was detected from. The rows point into the surveyed text.
struct Survey {
  Sample sample;
  Layout layout;
  std::vector<const Record*> rows;  // The rows with the right number of cells.
};

// Detects the layout of `text`. Returns nothing if no row has a number or a date.
std::optional<Survey> survey(std::string_view text, int64_t first_line, const Options& options, ReadHint hint,
                             bool live);

}  // namespace sig::csv
