// Times that are spread over several columns, such as seconds and nanoseconds, or year, month and day.
#pragma once

#include "formats/csv/detect/time_column.h"

namespace sig::csv {

// Returns `found`, which may be empty, with the columns that complete it. If `found` is a poor guess, it may
// return other columns.
TimeColumns with_parts(const Evidence& table, TimeColumns found);

// For the columns that the option `time` lists. Returns nothing for one column, or for a date and a time.
std::optional<TimeColumns> piece_together(const Evidence& table, const std::vector<size_t>& columns);

std::optional<Date> read_parts(std::span<const std::string_view> cells, std::span<const TimePart> parts,
                               DateOrder order, const std::string& format);

// For `milli`, `micro` and `nano`: 3, 6 or 9.
constexpr int decimals_of(TimePart part) {
  return 3 * (static_cast<int>(part) - static_cast<int>(TimePart::second));
}

}  // namespace sig::csv
