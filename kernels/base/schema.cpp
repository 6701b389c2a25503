#include "kernels/base/schema.h"

#include <algorithm>

#include "kernels/base/error.h"

namespace sig {

int64_t Schema::carried_columns() const {
  return std::ranges::count_if(side, [](const SideColumn& c) { return c.type != ColumnType::time; });
}

std::string Schema::describe_column(int64_t column) const {
  const bool named = !names.empty() && !names[column].empty();
  return named ? fmt::format("column '{}'", names[column]) : fmt::format("column {}", column + 1);
}

void Schema::forget_column_types() {
  std::ranges::replace_if(
      types, [](ColumnType of) { return of != ColumnType::index; }, ColumnType::number);
  is_24_bit = false;
  has_new_type = true;
}

void check_columns(int64_t columns) {
  if (columns < 1) throw Error("a row needs at least one numeric column");
  if (columns > kMaxColumns) throw Error("{} columns are past the limit of 16,777,216 columns", columns);
}

}  // namespace sig
