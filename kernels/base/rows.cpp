#include "kernels/base/rows.h"

#include <fmt/schema.h>

#include <algorithm>

namespace sig {

int64_t LineMap::line_of(int64_t row) const {
  const Run& run = *std::prev(std::ranges::upper_bound(runs_, row, {}, &Run::row));
  return run.line + (row - run.row);
}

LineMap LineMap::slice(int64_t first, int64_t count) const {
  LineMap part;
  part.unit = unit;
  part.add(0, line_of(first));
  for (auto run = std::ranges::upper_bound(runs_, first, {}, &Run::row);
       run != runs_.end() && run->row < first + count; ++run) {
    part.add(run->row - first, run->line);
  }
  return part;
}

std::string Rows::describe(int64_t row) const {
  return lines ? fmt::format("{} {}", lines->unit, lines->line_of(row))
               : fmt::format("row {}", offset + row + 1);
}

Rational time_of(const Schema& schema, const Rows& rows, int64_t row) {
  if (schema.timing == Timing::stamped) return rows.times.as<const int64_t>()[row];
  return schema.origin + (Int128{rows.offset} + row) * schema.step();
}

double cell_of(const Schema& schema, const Rows& rows, int64_t row, int64_t column) {
  return with_scalar(schema.type.scalar, [&]<class T>(T) {
    return static_cast<double>(rows.values.as<const T>()[row * schema.columns + column]);
  });
}

Rows slice(const Schema& schema, const Rows& rows, int64_t first, int64_t count) {
  if (count == rows.count) return rows;
  Rows part;
  part.count = count;
  part.offset = rows.offset + first;
  const size_t row_bytes = rows.values.size / rows.count;
  part.values = rows.values.slice(first * row_bytes, count * row_bytes);
  if (rows.times.size > 0) part.times = rows.times.slice(first * sizeof(int64_t), count * sizeof(int64_t));
  if (first == 0) part.pts = rows.pts;
  if (rows.carried) {
    const int64_t width = schema.carried_columns();
    auto cells = std::make_shared<TextCells>();
    for (int64_t i = first * width; i < (first + count) * width; ++i) cells->add((*rows.carried)[i]);
    part.carried = cells;
  }
  if (rows.lines) part.lines = std::make_shared<LineMap>(rows.lines->slice(first, count));
  return part;
}

}  // namespace sig
