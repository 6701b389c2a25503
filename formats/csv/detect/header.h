#pragma once

#include "formats/csv/detect/layout.h"

// Telling a header from the titles and units around it.
namespace sig::csv {

// The cell counts of a typical row.
struct Shape {
  size_t cells = 0;
  size_t filled = 0;  // Without columns at the end that are always empty.
};

struct Header {
  size_t record = 0;
  std::vector<std::string> names;
  std::string mark;
};

// Returns a record's cells as column names. If their count does not fit `shape`, tries other ways to split.
Header header_at(std::span<const Record> records, size_t record, const Record& first_row, Shape shape,
                 char separator);

// The likeliest header among the last few of `records`. An instrument's may have more names than a row has
// cells.
std::optional<Header> find_header(std::span<const Record> records, const Record& first_row, Shape shape,
                                  char separator, bool instrument);

// Whether the record has at least `least` numbers that rise or fall strictly, as knots do. Knots are the
// positions of the columns, such as the wavelengths in the header of a table of spectra.
bool has_knots(const Record& record, size_t least);

// Whether the first row has knots, and is unlike the rows below it.
bool may_start_with_knots(std::span<const Record> rows);
// Stricter than may_start_with_knots(). Fewer than 8 numbers often rise by chance, so their range must not
// overlap the next row's, unless the first cell is empty.
bool starts_with_knots(std::span<const Record> rows);

// Settings such as "Rate,100" look like rows. Returns the index after the header that follows them, or 0.
size_t skip_settings(std::span<const Record> records);

}  // namespace sig::csv
