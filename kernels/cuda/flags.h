#pragma once

#include <cstdint>

namespace sig::cuda {

// Where a fast kernel marks the rows or channels that gave a NaN or an infinity. A job with no such result
// needs no extra copy or launch.
struct Flags {
  uint8_t* raised;  // One for each row or channel. On the device, and zero at the start.
  int* seen;        // A copy of `any` on the device.
  int* any;         // Whether any flag is raised. In pinned host memory.
};

}  // namespace sig::cuda
