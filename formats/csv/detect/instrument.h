#pragma once

#include <optional>

#include "formats/csv/detect/sample.h"

namespace sig::csv {

// The time axis that an oscilloscope or LabVIEW states above its rows, in seconds.
struct Instrument {
  Rational start;
  Rational increment;
};

// Looks for keys such as "x0" and "dt". Each value is after its key, or in the cell below.
std::optional<Instrument> find_instrument(std::span<const Record> above_rows);

}  // namespace sig::csv
