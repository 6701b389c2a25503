#pragma once

#include <cstddef>

#include "kernels/plan/fir_view.h"
#include "kernels/plan/sinc.h"

namespace sig {

// How many numbers of `scalar` a vector of the CPU's kernels holds.
int vector_lanes(Scalar scalar);

// Writes the weights of `blocks` blocks, in the scalar type of `sinc`. `at` gives the outputs' positions, for
// which sinc.prepare() must have been called.
void lay_out_weights(const SincWeights& sinc, Progression at, int span, int64_t blocks, std::byte* to);

}  // namespace sig
