#pragma once

#include "kernels/backend.h"

namespace sig {

// A filter's window may hold missing cells, where a column starts, ends or has a gap. This works out again
// the results that they spoiled, reflecting each run of samples at its own ends; results between runs stay
// missing. The job's output is f32 or f64. Returns how many results an infinity still spoils.
uint64_t mend_filtered(const Job& job);

}  // namespace sig
