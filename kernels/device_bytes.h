#pragma once

#include <optional>

#include "kernels/base/rows.h"

// Values that stay in a GPU's memory between two elements. They hold no missing cell, so a stream need not
// look at them, and the host cannot: whoever has to read them takes on_host() first.
namespace sig {

Bytes allocate_on_device(int device, size_t size);

// The GPU that holds them, if one does.
std::optional<int> device_of(const Bytes& bytes);
inline bool is_on_device(const Bytes& bytes) { return device_of(bytes).has_value(); }

// The same bytes, or a copy if they are on a GPU.
Bytes on_host(const Bytes& bytes);
inline Rows on_host(Rows rows) {
  rows.values = on_host(rows.values);
  return rows;
}

}  // namespace sig
