#pragma once

#include <cstdint>
#include <string>

#include "kernels/base/bytes.h"

namespace sig::mcap {

// Adjacent Schema, Channel and Message records: a chunk of the file, or a run of those outside chunks.
struct Chunk {
  int64_t position = 0;  // In the file.
  Bytes bytes;
  std::string compression = {};
  uint64_t size = 0;    // Once unpacked.
  uint32_t crc = 0;     // 0 if there is none.
  bool is_cut = false;  // Whether the file ends within it.
};

// Decompresses a chunk and checks its CRC. A chunk that is cut gives as many bytes as can be recovered.
Chunk unpack(Chunk chunk);

}  // namespace sig::mcap
