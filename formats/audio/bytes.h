#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "formats/io/reader.h"

namespace sig {

inline Bytes text_as_bytes(std::string_view text) {
  Bytes bytes = allocate_bytes(text.size());
  std::ranges::copy(text, bytes.as<char>().begin());
  return bytes;
}

// Reads and drops `most` bytes, or all that are left. Returns the count.
inline int64_t skip_bytes(ByteSource& source, int64_t most) {
  std::vector<std::byte> scrap(std::min<int64_t>(most, 1 << 16));
  int64_t skipped = 0;
  while (skipped < most) {
    const size_t count = source.read(std::span(scrap).first(std::min(std::ssize(scrap), most - skipped)));
    if (count == 0) break;
    skipped += static_cast<int64_t>(count);
  }
  return skipped;
}

}  // namespace sig
