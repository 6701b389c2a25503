#pragma once

#include "kernels/base/bytes.h"
#include "kernels/base/sample_type.h"
#include "kernels/base/threads.h"
#include "kernels/plan/fir_view.h"

namespace sig {

// How many numbers of `scalar` a vector of the CPU's kernels holds.
int vector_lanes(Scalar scalar);

// Fills `blocks` with the weights of the outputs from `at` on, from a `table` of cubics. `threads` may be
// null.
void lay_out_weights(cpu::Threads* threads, const Polynomials& layout, const void* table,
                     const Progression& at, int span, Scalar scalar, const Bytes& blocks);

}  // namespace sig
