#pragma once

#include <span>
#include <string>

#include <functional>
#include "kernels/base/schema.h"
#include "kernels/resample/resample_options.h"

namespace sig {

// What an input was before it became rows.
enum class Medium : uint8_t {
  rows,
  audio,
  video,  // It has one stamped row for each frame, which holds the frame's number.
};

// One of the streams that are put on one clock.
struct InputDescription {
  Schema schema;
  std::string name;      // For messages.
  std::string label;     // The prefix for column names that clash: "imu" gives "imu.x".
  Rational time_offset;  // Seconds that are added to its times.
  bool is_live = false;
  bool has_length = false;                                     // Whether it is known to end.
  std::function<void(ResampleOptions&)> set_own_options = {};  // If set, overrides those of all inputs.
  // If set, gives the joined schema those of the input's notes that still hold there.
  void (*add_notes)(const Schema& own, const std::string& label, bool is_first, Schema& joined) = nullptr;
  size_t place = 0;  // The input's position, counted from 1. If 0, its position in the list is used.
  Medium medium = Medium::rows;
};

// How many numeric columns an input adds to the output.
inline int64_t joined_columns(const Schema& input) { return input.has_placeholder ? 0 : input.columns; }

// Returns a stamped schema with the columns of all inputs, the finest tick and a type that holds every value.
// The rest of the time axis and the notes come from the first input.
Schema joined_schema(std::span<const InputDescription> inputs);

}  // namespace sig
