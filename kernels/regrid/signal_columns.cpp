#include "kernels/regrid/signal_columns.h"

#include <fmt/schema.h>

#include <cmath>
#include <cstring>

namespace sig {

SignalColumns::SignalColumns(const Schema& schema, const std::vector<int64_t>& signal)
    : type_(schema.type),
      columns_(schema.columns),
      signal_columns_(signal.empty() ? columns_ : std::ssize(signal)) {
  auto side = schema.side.begin();
  auto next = signal.begin();
  for (int64_t column = 0; column <= columns_; ++column) {
    for (; side != schema.side.end() && side->before <= column; ++side) others_.push_back({*side, -1});
    if (column == columns_) break;
    if (!signal.empty() && (next == signal.end() || *next != column)) {
      others_.push_back({{schema.names[column], SideColumn::Kind::number, column}, column});
      continue;
    }
    if (!signal.empty()) ++next;
    if (runs_.empty() || runs_.back().first + runs_.back().count != column) runs_.push_back({column, 0});
    ++runs_.back().count;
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
  const Bytes values = allocate(rows.count * signal_columns_ * type_.size());
  auto carried = std::make_shared<TextCells>();
  std::byte* to = values.data;
  size_t next_carried = 0;
  for (int64_t row = 0; row < rows.count; ++row) {
    for (const Run& run : runs_) {
      std::memcpy(to, rows.values.data + (row * columns_ + run.first) * type_.size(),
                  run.count * type_.size());
      to += run.count * type_.size();
    }
    for (const Other& other : others_) {
      if (other.numeric >= 0) {
        carried->add(text_of(rows, row * columns_ + other.numeric));
      } else if (other.column.kind != SideColumn::Kind::time) {
        carried->add((*rows.carried)[next_carried++]);
      }
    }
  }
  rows.values = values;
  rows.carried = carried;
  return rows;
}

std::string SignalColumns::text_of(const Rows& rows, int64_t cell) const {
  return with_scalar(type_.scalar, [&]<class T>(T) {
    const T* parts = rows.values.as<const T>().data() + cell * type_.parts;
    if (std::isnan(parts[0])) return std::string();
    return type_.is_complex() ? fmt::format("{}{:+}j", +parts[0], +parts[1]) : fmt::format("{}", +parts[0]);
  });
}

}  // namespace sig
