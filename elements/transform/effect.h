#pragma once

#include <cstdint>

namespace sig {

// What a Transform changes, which decides how its pads negotiate and time its buffers.
enum class Effect : uint8_t {
  new_times,    // A resampler. The other two give one row for each row.
  new_columns,  // Such as a regrid.
  new_type,     // A converter, of the sample type or the media type.
};

}  // namespace sig
