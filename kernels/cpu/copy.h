#pragma once

#include "kernels/base/threads.h"

namespace sig::cpu {

// Copies memory that only the bus will read. An ordinary store would first fetch its line, and leave it in a
// cache for the bus to ask for. `to` is aligned to 64 bytes.
void copy_past_cache(Threads& threads, std::byte* to, const std::byte* from, size_t size);

}  // namespace sig::cpu
