#pragma once

#include <cstdint>
#include <span>

#include "kernels/base/bytes.h"
#include "kernels/base/sample_type.h"
#include "kernels/base/threads.h"

// The passes that a stream makes over every stamp or cell, in vectors.
namespace sig {

// A step back counts as −1, and one past 63 bits as INT64_MAX. With no step, `least` is above `most`.
struct StepRange {
  int64_t least = INT64_MAX;
  int64_t most = -1;
};
StepRange step_range(std::span<const int64_t> times);

// The missing cells among `values`.
uint64_t count_missing(SampleType type, const Bytes& values, cpu::Threads* threads = nullptr);

// The first value that is NaN or infinite, or else `end`.
const float* find_not_finite(const float* first, const float* end);
const double* find_not_finite(const double* first, const double* end);

}  // namespace sig
