#include "kernels/series/key_split.h"

#include <algorithm>
#include <utility>

#include "kernels/base/error.h"

namespace sig {

KeySplit::KeySplit(Schema whole, std::vector<KeyColumn> key_columns)
    : table(std::move(whole)),
      key(std::move(key_columns)),
      series(table),
      table_texts(table.carried_columns()) {
  series.names.clear();
  series.types.clear();
  series.side.clear();
  series.is_kept.clear();
  series.notes.clear();
  series.sample_rows = 0;
  for (int64_t column = 0; column < table.columns; ++column) {
    if (std::ranges::count(key, KeyColumn{false, column}) > 0) continue;
    numbers.push_back(column);
    if (!table.names.empty()) series.names.push_back(table.names[column]);
    if (!table.types.empty()) series.types.push_back(table.types[column]);
  }
  series.columns = std::ssize(numbers);
  if (numbers.empty()) throw Error("`by` leaves no column of numbers to resample");
  if (table.type.is_complex() && series.columns < table.columns)
    throw Error("`by` takes no column of complex numbers");
  int64_t carried = 0;
  for (SideColumn side : table.side) {
    if (side.type != ColumnType::time) {
      if (std::ranges::count(key, KeyColumn{true, carried++}) > 0) continue;
      texts.push_back(carried - 1);
    }
    side.before = std::ranges::lower_bound(numbers, side.before) - numbers.begin();
    series.side.push_back(std::move(side));
  }
}

std::optional<int64_t> KeySplit::in_series(int64_t column) const {
  const auto found = std::ranges::lower_bound(numbers, column);
  return found != numbers.end() && *found == column ? std::optional(found - numbers.begin()) : std::nullopt;
}

}  // namespace sig
