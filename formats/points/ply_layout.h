#pragma once

#include "formats/points/ply_header.h"

namespace sig::ply {

// The header to write for some rows.
struct Layout {
  Header header;
  // True if the rows are the vertices of a PLY file, whose header and passthrough chunks are then kept.
  // Otherwise the header has only vertices, and set_count() gives their number.
  bool is_as_read = false;

  // Sets the vertex count without changing the header's size, so that it can be rewritten in place.
  void set_count(int64_t count);
};

Layout layout_for(const Schema& schema, Reporter& reporter);

}  // namespace sig::ply
