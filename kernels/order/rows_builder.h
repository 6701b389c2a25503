#pragma once

#include <vector>

#include "kernels/base/rows.h"

namespace sig {

// Copies stamped rows from host or GPU buffers into one new host buffer. Rows::residuals is not copied.
class RowsBuilder {
 public:
  RowsBuilder(const Schema& schema, int64_t most_rows);

  // Appends rows, and returns the address of the first one's copied values.
  std::byte* add(const Rows& from, int64_t first, int64_t count = 1);
  Rows take();

 private:
  size_t row_bytes_;
  int64_t carried_columns_;
  Rows rows_;
  TextCells carried_;
  LineMap lines_;
};

// A copy that does not keep the buffer of `rows` alive.
Rows copy_of(const Schema& schema, const Rows& rows, int64_t first, int64_t count);

}  // namespace sig
