#pragma once

#include "kernels/base/threads.h"
#include "kernels/plan/strided_copy.h"

namespace sig::cpu {

// `threads` may be null.
Losses copy_strided(const StridedCopy& copy, Threads* threads);

}  // namespace sig::cpu
