#pragma once

#include <cstdint>

#include "kernels/base/bytes.h"

namespace sig {

// A piece of a file that is no row, such as some faces of a mesh, on its way from a reader to a writer of the
// same format. Pieces and rows keep their order.
struct PassthroughChunk {
  enum class Place : uint8_t {
    before,  // Ahead of all rows.
    within,  // What the next rows hold besides their columns.
    after,
  };
  Place place = Place::after;
  Bytes bytes;
};

}  // namespace sig
