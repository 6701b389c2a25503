#pragma once

#include <cstdint>
#include <span>

#include "kernels/base/bytes.h"
#include "kernels/base/sample_type.h"
#include "kernels/base/threads.h"

// SIMD passes over all timestamps or cells of a buffer.
namespace sig {

// The smallest and largest step between timestamps. A backward step counts as −1, and an overflow as
// INT64_MAX. With no step, `least` is above `most`.
struct StepRange {
  int64_t least = INT64_MAX;
  int64_t most = -1;
};
StepRange step_range(std::span<const int64_t> times);

// Counts the NaN cells. Returns 0 for integers and for values on a GPU, which have none.
uint64_t count_missing(SampleType type, const Bytes& values, cpu::Threads* threads = nullptr);

// The first value that is NaN or infinite, or else `end`.
const float* find_not_finite(const float* first, const float* end);
const double* find_not_finite(const double* first, const double* end);

}  // namespace sig
