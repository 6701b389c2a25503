#pragma once

#include <cstddef>

#include "kernels/plan/fir_view.h"
#include "kernels/plan/sinc.h"

namespace sig {

// Writes the weights of `blocks` blocks whose outputs lie `at`, in the scalar of `sinc`, which must have been
// prepared for them.
void lay_out_weights(const SincWeights& sinc, Progression at, int span, int64_t blocks, std::byte* to);

}  // namespace sig
