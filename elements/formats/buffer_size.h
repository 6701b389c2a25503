#pragma once

#include <glib.h>

#include <algorithm>

#include "formats/io/reader.h"

namespace sig {

// The size of a parser's buffers. Copies to a GPU come within 6% of their peak speed at 4 MiB. On the CPU a
// small buffer stays in the cache, but it must be large enough to split among the cores.
inline size_t buffer_bytes_for(bool is_for_gpu) {
  constexpr size_t kMost = 4 << 20;
  return is_for_gpu ? kMost : std::clamp(size_t{g_get_num_processors()} << 19, kBufferBytes, kMost);
}

}  // namespace sig
