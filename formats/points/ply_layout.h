#pragma once

#include "formats/points/ply_header.h"

namespace sig::ply {

// The header to write for some rows.
struct Layout {
  Header header;
  // True if the rows are the vertices of a PLY file, whose header and passthrough chunks are then kept.
  // Otherwise the header has only vertices, and set_count() gives their number.
  bool is_as_read = false;

  // The header keeps its size, so that it can be written again over the first.
  void set_count(int64_t count);
};

Layout layout_for(const Schema& schema, Reporter& reporter);

}  // namespace sig::ply
