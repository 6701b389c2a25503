#include "kernels/stream/rows_builder.h"

#include <algorithm>

namespace sig {

RowsBuilder::RowsBuilder(const Format& format, int64_t most_rows)
    : row_bytes_(format.row_bytes()), carried_columns_(format.carried_columns()) {
  rows_.values = allocate_bytes(most_rows * row_bytes_);
  rows_.times = allocate_bytes(most_rows * sizeof(int64_t));
}

std::byte* RowsBuilder::add(const Rows& from, int64_t row) {
  if (rows_.count == 0) rows_.offset = from.offset + row;
  std::byte* values = rows_.values.data + rows_.count * row_bytes_;
  std::copy_n(from.values.data + row * row_bytes_, row_bytes_, values);
  rows_.times.as<int64_t>()[rows_.count] = from.times.as<const int64_t>()[row];
  for (int64_t c = 0; c < carried_columns_; ++c) carried_.add((*from.carried)[row * carried_columns_ + c]);
  lines_.unit = from.lines ? from.lines->unit : "row";
  lines_.add(rows_.count, from.lines ? from.lines->line_of(row) : from.offset + row + 1);
  ++rows_.count;
  return values;
}

Rows RowsBuilder::take() {
  rows_.values.size = rows_.count * row_bytes_;
  rows_.times.size = rows_.count * sizeof(int64_t);
  if (carried_columns_ > 0) rows_.carried = std::make_shared<TextCells>(std::move(carried_));
  rows_.lines = std::make_shared<LineMap>(std::move(lines_));
  return std::move(rows_);
}

Rows copy_of(const Format& format, const Rows& rows, int64_t first, int64_t count) {
  RowsBuilder builder(format, count);
  for (int64_t row = first; row < first + count; ++row) builder.add(rows, row);
  return builder.take();
}

}  // namespace sig
