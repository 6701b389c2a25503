#include "kernels/order/rows_builder.h"

#include <algorithm>

#include "kernels/device_bytes.h"

namespace sig {

RowsBuilder::RowsBuilder(const Schema& schema, int64_t most_rows)
    : row_bytes_(schema.row_bytes()), carried_columns_(schema.carried_columns()) {
  rows_.values = allocate_bytes(most_rows * row_bytes_);
  rows_.times = allocate_bytes(most_rows * sizeof(int64_t));
}

std::byte* RowsBuilder::add(const Rows& from, int64_t first, int64_t count) {
  std::byte* values = rows_.values.data + rows_.count * row_bytes_;
  if (count == 0) return values;
  if (rows_.count == 0) rows_.offset = from.offset + first;
  std::copy_n(on_host(from.values.slice(first * row_bytes_, count * row_bytes_)).data, count * row_bytes_,
              values);
  std::copy_n(&from.times.as<const int64_t>()[first], count, &rows_.times.as<int64_t>()[rows_.count]);
  for (int64_t i = first * carried_columns_; i < (first + count) * carried_columns_; ++i)
    carried_.add((*from.carried)[i]);
  lines_.unit = from.lines ? from.lines->unit : "row";
  if (!from.lines) lines_.add(rows_.count, from.offset + first + 1);
  for (int64_t i = 0; from.lines && i < count; ++i)
    lines_.add(rows_.count + i, from.lines->line_of(first + i));
  rows_.count += count;
  return values;
}

Rows RowsBuilder::take() {
  rows_.values.size = rows_.count * row_bytes_;
  rows_.times.size = rows_.count * sizeof(int64_t);
  if (carried_columns_ > 0) rows_.carried = std::make_shared<TextCells>(std::move(carried_));
  rows_.lines = std::make_shared<LineMap>(std::move(lines_));
  return std::move(rows_);
}

Rows copy_of(const Schema& schema, const Rows& rows, int64_t first, int64_t count) {
  RowsBuilder builder(schema, count);
  builder.add(rows, first, count);
  return builder.take();
}

}  // namespace sig
