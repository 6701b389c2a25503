#pragma once

#include "formats/points/ply_header.h"

namespace sig::ply {

// The header to write for some rows.
struct Layout {
  Header header;
  // The rows are the vertices of a file, so the header is that file's and its chunks belong to it. Otherwise
  // it has vertices alone, and set_count says how many.
  bool is_as_read = false;

  // The header keeps its size, so that it can be written again over the first.
  void set_count(int64_t count);
};

Layout layout_for(const Format& format, Reporter& reporter);

}  // namespace sig::ply
