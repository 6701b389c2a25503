#include "formats/io/writer.h"

#include "kernels/base/error.h"

namespace sig {

void ByteSink::seek(int64_t /*position*/) { throw Error("the output cannot seek; write to a file"); }

void Writer::write(const Schema& schema, const Rows& rows) {
  const auto cell = holds_long_integers() ? std::nullopt : first_residual(rows);
  if (!cell) return write_rows(schema, rows);
  const int64_t row = *cell / schema.columns;
  if (row > 0) write_rows(schema, slice(schema, rows, 0, row));
  throw Error(
      at(rows.describe(row)),
      "{} has an integer with more digits than f64 holds; write a table, or round it with `output-type=f64`",
      schema.describe_column(*cell % schema.columns));
}

}  // namespace sig
