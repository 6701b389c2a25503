#pragma once

#include <cstddef>

#include "kernels/backend.h"
#include "kernels/base/threads.h"

namespace sig::cpu {

// `count` scalars into the type that they are computed in. It is exact.
template <class T>
void widen(Threads& threads, Scalar scalar, const std::byte* from, T* to, size_t count);

// `count` computed values into the output's type.
template <class T>
void narrow_all(Threads& threads, const T* from, Scalar scalar, std::byte* to, size_t count,
                JobStats& job_stats);

}  // namespace sig::cpu
