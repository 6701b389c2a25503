#pragma once

#include <vector>

#include "kernels/base/rows.h"

namespace sig {

// Gathers stamped rows from any buffers, on the host or a GPU, into one new buffer.
class RowsBuilder {
 public:
  RowsBuilder(const Schema& schema, int64_t most_rows);

  // Returns where the first row's values now are.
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
