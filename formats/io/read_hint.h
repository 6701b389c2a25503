#pragma once

#include <cstdint>

namespace sig {

// What the rows are read for. It settles what a file leaves open.
enum class ReadHint : uint8_t {
  table,     // Conversion: a time is taken where one is found, and none is needed.
  resample,  // Columns over time: a monotonic first column may serve as the time.
  regrid,    // Each row is a signal: a 1-D array is one row, and a first row of numbers alone is data.
  points,    // Each row is a point, which its number may refer to.
  report,    // As `table`, but it finds the time as `resample` does, unless that column's name is a knot.
};

// Whether a time is only passed through, so that no row is moved, dropped or refused for it.
constexpr bool keeps_rows(ReadHint hint) { return hint == ReadHint::regrid || hint == ReadHint::points; }

}  // namespace sig
