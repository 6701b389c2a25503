#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace sig::csv {

// One number as text. Callers copy a fixed number of bytes, which is faster than copying exactly `size`.
struct NumberText {
  std::array<char, 47> chars;
  uint8_t size;
};

// Formats each value as printf's %g does, with `digits` significant digits and the decimal mark `mark`. 0
// digits gives the shortest exact text, with an exponent only below 1e-4 or from 1e16.
void format_numbers(std::span<const double> values, int digits, char mark, NumberText* texts);
void format_numbers(std::span<const float> values, int digits, char mark, NumberText* texts);

}  // namespace sig::csv
