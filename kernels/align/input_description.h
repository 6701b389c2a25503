#pragma once

#include <span>
#include <string>

#include "kernels/base/schema.h"

namespace sig {

// One of the streams that are put on one clock.
struct InputDescription {
  Schema schema;
  std::string name;      // For messages.
  std::string label;     // Goes in front of its column names where they clash.
  Rational time_offset;  // Seconds that are added to its times.
  bool is_live = false;
  bool has_length = false;  // Whether it is known to end.
  size_t place = 0;         // Among all inputs, counted from 1. With 0, the order in which they are given.
};

// Stamped rows with the columns of all inputs, in the finest tick and in a type that holds every value. The
// time axis and the notes are those of the first.
Schema joined_schema(std::span<const InputDescription> inputs);

}  // namespace sig
