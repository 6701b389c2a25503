#include "kernels/regrid/signal_columns.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

namespace sig {

SignalColumns::SignalColumns(const Schema& schema, const std::vector<int64_t>& signal)
    : schema_(schema),
      type_(schema.type),
      columns_(schema.columns),
      signal_columns_(signal.empty() ? columns_ : std::ssize(signal)),
      signal_type_(schema.type_of(signal.empty() ? 0 : signal.front())) {
  auto side = schema.side.begin();
  auto next = signal.begin();
  for (int64_t column = 0; column <= columns_; ++column) {
    for (; side != schema.side.end() && side->before <= column; ++side) others_.push_back({*side, -1});
    if (column == columns_) break;
    if (!signal.empty() && (next == signal.end() || *next != column)) {
      others_.push_back({{schema.names[column], ColumnType::number, column}, column});
      continue;
    }
    if (!signal.empty()) ++next;
    if (schema.type_of(column) != signal_type_) signal_type_ = ColumnType::number;
    add_to_runs(runs_, column);
  }
}

std::vector<SideColumn> SignalColumns::side(int64_t columns) const {
  std::vector<SideColumn> side;
  for (const Other& other : others_) {
    side.push_back(other.column);
    side.back().before = other.column.before <= runs_.front().first ? 0 : columns;
  }
  return side;
}

Rows SignalColumns::split(Rows rows, const Allocate& allocate) const {
  if (is_whole_row()) return rows;
  auto carried = std::make_shared<TextCells>();
  size_t next_carried = 0;
  for (int64_t row = 0; row < rows.count; ++row) {
    for (const Other& other : others_) {
      if (other.numeric >= 0) {
        carried->add(text_of(rows, row * columns_ + other.numeric));
      } else if (other.column.type != ColumnType::time) {
        carried->add((*rows.carried)[next_carried++]);
      }
    }
  }
  rows.values = take_columns(rows.values, rows.count, columns_, runs_, allocate);
  rows.residuals = take_columns(rows.residuals, rows.count, columns_, runs_, allocate_bytes);
  rows.carried = carried;
  return rows;
}

std::string SignalColumns::text_of(const Rows& rows, int64_t cell) const {
  return with_scalar(type_.scalar, [&]<class T>(T) {
    const T* parts = rows.values.as<const T>().data() + cell * type_.parts;
    if (std::isnan(parts[0])) return std::string();
    if (const auto integer = long_integer_at(schema_, rows, cell)) return fmt::format("{}", *integer);
    return type_.is_complex() ? fmt::format("{}{:+}j", +parts[0], +parts[1]) : fmt::format("{}", +parts[0]);
  });
}

}  // namespace sig
