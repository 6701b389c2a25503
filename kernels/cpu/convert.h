#pragma once

#include <cstddef>

#include "kernels/backend.h"
#include "kernels/base/threads.h"

namespace sig::cpu {

// Converts `count` values of `scalar` to the compute type T, exactly.
template <class T>
void widen(Threads& threads, Scalar scalar, const std::byte* from, T* to, size_t count);

// Converts `count` values to `scalar` with narrow(), and reports clipped and missing ones in `job_stats`.
template <class T>
void narrow_all(Threads& threads, const T* from, Scalar scalar, std::byte* to, size_t count,
                JobStats& job_stats);

}  // namespace sig::cpu
