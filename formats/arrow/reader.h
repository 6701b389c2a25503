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
};

// Those options of a text table that are not about its layout.
std::vector<Property> read_properties();

// `reporter` must outlive the reader.
std::unique_ptr<ColumnReader> make_reader(InputStream stream, const Settings& settings,
                                          const ReadOptions& options, Reporter& reporter);

}  // namespace sig::arrow
