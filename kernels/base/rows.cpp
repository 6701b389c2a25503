#include "kernels/base/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sig {

int64_t LineMap::search(int64_t row) const {
  const Run& run = *std::prev(std::ranges::upper_bound(runs_, row, {}, &Run::row));
  return run.line + (row - run.row);
}

LineMap LineMap::slice(int64_t first, int64_t count) const {
  LineMap part;
  part.unit = unit;
  if (listed.size > 0) {
    part.listed = listed.slice(first * sizeof(int64_t), count * sizeof(int64_t));
    return part;
  }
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

Bytes zero_residuals(size_t cells) {
  Bytes zeros = allocate_bytes(cells * sizeof(int16_t));
  std::ranges::fill(zeros.as<int16_t>(), 0);
  return zeros;
}

void set_residual(Rows& rows, size_t cell, int16_t residual) {
  if (rows.residuals.size == 0 && residual != 0)
    rows.residuals = zero_residuals(rows.values.size / sizeof(double));
  if (rows.residuals.size > 0) rows.residuals.as<int16_t>()[cell] = residual;
}

std::optional<int64_t> first_residual(const Rows& rows) {
  const auto residuals = rows.residuals.as<const int16_t>();
  const auto found = std::ranges::find_if(residuals, std::identity());
  return found != residuals.end() ? std::optional(found - residuals.begin()) : std::nullopt;
}

std::optional<Int128> long_integer_at(const Schema& schema, const Rows& rows, int64_t cell) {
  if (schema.type != SampleType{Scalar::f64}) return std::nullopt;
  const double value = rows.values.as<const double>()[cell];
  const int16_t residual = residual_at(rows, cell);
  const bool is_integer = residual != 0 || schema.type_of(cell % schema.columns) != ColumnType::number;
  if (!is_integer || !(std::abs(value) >= kLeastLongInteger && std::abs(value) <= 0x1p64))
    return std::nullopt;
  return static_cast<Int128>(value) + residual;
}

Rational time_of(const Schema& schema, const Rows& rows, int64_t row) {
  if (schema.time.timing == Timing::stamped) return rows.times.as<const int64_t>()[row];
  return schema.time.origin + (Int128{rows.offset} + row) * schema.time.step();
}

double cell_of(const Schema& schema, const Rows& rows, int64_t row, int64_t column) {
  return with_scalar(schema.type.scalar, [&]<class T>(T) {
    return static_cast<double>(rows.values.as<const T>()[row * schema.columns + column]);
  });
}

void add_to_runs(std::vector<ColumnRun>& runs, int64_t column) {
  if (runs.empty() || runs.back().first + runs.back().count != column) runs.push_back({column, 0});
  ++runs.back().count;
}

Bytes take_columns(const Bytes& cells, int64_t rows, int64_t columns, std::span<const ColumnRun> runs,
                   const Allocate& allocate) {
  if (cells.size == 0 || (runs.size() == 1 && runs[0].count == columns)) return cells;
  const size_t cell = cells.size / (rows * columns);
  size_t row_bytes = 0;
  for (const ColumnRun& run : runs) row_bytes += run.count * cell;
  Bytes taken = allocate(rows * row_bytes);
  std::byte* to = taken.data;
  for (int64_t row = 0; row < rows; ++row) {
    for (const auto& [first, count] : runs)
      to = std::copy_n(cells.data + (row * columns + first) * cell, count * cell, to);
  }
  return taken;
}

Rows slice(const Schema& schema, const Rows& rows, int64_t first, int64_t count) {
  if (count == rows.count) return rows;
  Rows part;
  part.count = count;
  part.offset = rows.offset + first;
  for (const auto member :
       {&Rows::values, &Rows::times, &Rows::residuals, &Rows::utc_offsets, &Rows::given_times}) {
    const size_t row_bytes = (rows.*member).size / rows.count;
    if (row_bytes > 0) part.*member = (rows.*member).slice(first * row_bytes, count * row_bytes);
  }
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
