#pragma once

#include <cstdint>

namespace sig::cuda {

// Where a fast kernel marks the rows or lanes that gave a NaN or an infinity. With none, it costs no copy and
// no launch.
struct Flags {
  uint8_t* raised;  // These two are on the device, and all zero at the start.
  int* seen;        // A copy of `any`.
  int* any;         // In pinned host memory.
};

}  // namespace sig::cuda
