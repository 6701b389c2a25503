#pragma once

#include <string>
#include <vector>

#include "formats/io/reader.h"

namespace sig {

struct NpyHeader {
  std::string dtype;
  bool fortran_order = false;
  std::vector<int64_t> shape;
  int64_t size = 0;  // In bytes: where the cells start.
};

// Reads the header, of version 1 to 3, and nothing after it.
NpyHeader read_npy_header(ByteSource& source);

// The header's size depends only on the number of dimensions, and is the same for one and for two.
Bytes make_npy_header(const std::string& dtype, const std::vector<int64_t>& shape, bool is_fortran);

}  // namespace sig
