#pragma once

#include <cstdint>

namespace sig {

// What the rows are read for. Readers use it to choose where a file is ambiguous.
enum class ReadHint : uint8_t {
  table,     // Conversion: a time column is used if one is found, but is not required.
  resample,  // Columns over time: a monotonic first column may serve as the time.
  regrid,    // Each row is a signal: a 1-D array is one row, and a first row of numbers alone is data.
  points,    // Each row is a point, and may be referred to by its row number.
  report,    // Like `table`, but finds the time as `resample` does, unless column 1's name is a number.
};

// Whether the rows are taken as a time series, so that a time is pieced together and a wrapping clock runs
// on.
constexpr bool needs_time(ReadHint hint) { return hint == ReadHint::resample || hint == ReadHint::report; }

// Whether timestamps are only passed through, so that no row is reordered, dropped or refused because of one.
constexpr bool keeps_rows(ReadHint hint) { return hint == ReadHint::regrid || hint == ReadHint::points; }

}  // namespace sig
