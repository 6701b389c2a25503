#pragma once

#include <cstdint>

#include "kernels/base/bytes.h"

namespace sig {

// File data other than rows, such as the faces of a mesh, passed from a reader to a writer of the same
// format. Chunks and rows keep their order.
struct PassthroughChunk {
  enum class Place : uint8_t {
    before,  // Ahead of all rows.
    within,  // Extra data of the next rows, such as the list properties of PLY vertices.
    after,
  };
  Place place = Place::after;
  Bytes bytes;
};

}  // namespace sig
