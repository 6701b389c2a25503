#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace sig::csv {

// One number as text. It is copied whole, which is quicker than a copy of just its size.
struct NumberText {
  std::array<char, 47> chars;
  uint8_t size;
};

// Spells each value as printf's %g does with `digits` significant digits. With 0 it takes the fewest that
// read back exactly, and an exponent only below 1e-4 or from 1e16.
void spell_numbers(std::span<const double> values, int digits, char mark, NumberText* texts);
void spell_numbers(std::span<const float> values, int digits, char mark, NumberText* texts);

}  // namespace sig::csv
