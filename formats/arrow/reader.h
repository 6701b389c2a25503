#pragma once

#include "formats/arrow/field.h"
#include "formats/arrow/stream.h"
#include "formats/load.h"

namespace sig::arrow {

// Reads an Arrow stream as a table, with the defaults of a text table.
class ColumnReader : public Reader {
 public:
  // After open(): where the schema's columns come from.
  [[nodiscard]] virtual Fields fields() const = 0;
  // The rows that have come from the stream so far, as a guess of the length. 0 if `where` drops some.
  [[nodiscard]] virtual int64_t rows_seen() const = 0;
  // After open(): the stream's columns that are still read. In later batches, the others may be of any type.
  [[nodiscard]] virtual std::vector<bool> needed_columns() const = 0;
};

// Those options of a text table that are not about its layout.
std::vector<Property> read_properties();
// Throws UsageError for settings that are wrong whatever the stream holds.
void check_read(const Settings& settings);

// `reporter` must outlive the reader.
std::unique_ptr<ColumnReader> make_reader(InputStream stream, const Settings& settings,
                                          const ReadOptions& options, Reporter& reporter);

// For a file format, whose rows may go to any writer: carried cells are plain text, and the columns' types
// are in the schema's notes. `length` is the stream's rows, or 0 if that is not known.
std::unique_ptr<ColumnReader> make_file_reader(InputStream stream, int64_t length, const Settings& settings,
                                               const ReadContext& context);

}  // namespace sig::arrow
