#pragma once

#include <optional>

#include "kernels/base/rows.h"

// Values that stay in GPU memory between two elements. They never contain a missing cell, so a stream need
// not scan them. Host code must call on_host() before it reads them.
namespace sig {

Bytes allocate_on_device(int device, size_t size);

// Returns the GPU that holds `bytes`, or nothing for host memory.
inline std::optional<int> device_of(const Bytes& bytes) {
  return bytes.size > 0 && bytes.device != kHost ? std::optional(bytes.device) : std::nullopt;
}
inline bool is_on_device(const Bytes& bytes) { return device_of(bytes).has_value(); }

// Returns `bytes` itself if it is host memory, or else a copy in host memory.
Bytes on_host(const Bytes& bytes);
inline Rows on_host(Rows rows) {
  rows.values = on_host(rows.values);
  return rows;
}

}  // namespace sig
