#pragma once

#include <optional>

#include "kernels/base/rows.h"

// Values in GPU memory. A stream does not scan them for missing cells, so an element screens those that come
// from an application (see TransformInput). Host code must call on_host() before it reads them.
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

// Counts the NaNs among f32 or f64 values on a GPU, and waits for the answer.
uint64_t count_missing_on_device(Scalar scalar, const Bytes& values);

}  // namespace sig
