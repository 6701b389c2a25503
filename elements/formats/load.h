#pragma once

#include <string>
#include <vector>

#include "elements/formats/reader.h"

namespace sig {

struct Table {
  Format format;
  std::vector<Rows> rows;
};

// Reads a whole file that a property names, in the format of its extension and with default settings.
// Errors and warnings start with `path`.
Table load_table(const std::string& path, Purpose purpose, Reporter& reporter);

}  // namespace sig
