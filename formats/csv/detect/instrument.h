#pragma once

#include <optional>

#include "formats/csv/detect/sample.h"

namespace sig::csv {

// The time axis that an oscilloscope or LabVIEW states above its rows, in seconds.
struct Instrument {
  Rational start;
  Rational increment;
};

// Each number stands after its key, or below it.
std::optional<Instrument> find_instrument(std::span<const Record> above_rows);

}  // namespace sig::csv
