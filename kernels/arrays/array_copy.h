#pragma once

#include "kernels/arrays/array.h"
#include "kernels/plan/strided_copy.h"

namespace sig {

// Describes the copy of `from` to `to`, which have one shape and one device, to `run`: in one piece, unless
// they have very many axes that cannot be merged.
void plan_copy(const Array& to, const Array& from, Scaling scaling,
               const std::function<void(const StridedCopy&)>& run);

}  // namespace sig
