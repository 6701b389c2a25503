#pragma once

#include "kernels/base/threads.h"

namespace sig::cpu {

// Copies with non-temporal stores, for memory that only the GPU will read. An ordinary store would first
// fetch the cache line, and the bus would then have to get it from the cache. `to` must be 64-byte aligned.
void copy_past_cache(Threads& threads, std::byte* to, const std::byte* from, size_t size);

}  // namespace sig::cpu
