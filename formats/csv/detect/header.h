#pragma once

#include "formats/csv/detect/layout.h"

// Telling a header from the titles and units around it.
namespace sig::csv {

// What most rows have.
struct Shape {
  size_t cells = 0;
  size_t filled = 0;  // Without columns at the end that are always empty.
};

struct Header {
  size_t record = 0;
  std::vector<std::string> names;
  std::string mark;
};

// The cells of a record as names, fitted to `shape` where spaces or a comment mark cut them otherwise.
Header header_at(std::span<const Record> records, size_t record, const Record& first_row, Shape shape,
                 char separator);

// The likeliest header among the last few of `records`. An instrument's may have more names than a row has
// cells.
std::optional<Header> find_header(std::span<const Record> records, const Record& first_row, Shape shape,
                                  char separator, bool instrument);

// Whether the record has `least` numbers or more, and they rise or fall strictly, as knots do.
bool has_knots(const Record& record, size_t least);

// Whether the first row has knots, and is unlike those below it.
bool may_start_with_knots(std::span<const Record> rows);
// A stricter test. A few numbers often rise by chance, so their range must also lie apart from the next
// row's.
bool starts_with_knots(std::span<const Record> rows);

// Settings such as "Rate,100" look like rows. Returns the record after a row of names that ends them, or 0.
size_t skip_settings(std::span<const Record> records);

}  // namespace sig::csv
