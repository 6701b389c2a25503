#pragma once

#include "kernels/backend.h"

namespace sig {

// Recomputes the FIR outputs that NaN inputs spoiled, as where a column starts, ends or has a gap. Each run
// of valid samples is extended by reflection, and outputs between runs stay missing. The job's output must be
// f32 or f64. Returns how many outputs are still not finite because of an infinity.
uint64_t recompute_at_gaps(const Job& job);

}  // namespace sig
