#pragma once

#include "formats/file_format.h"

namespace sig {

// Adds the options `select`, `where`, `missing`, `time` and `time-unit` to a numeric format, by wrapping its
// reader. The CSV reader needs no wrapper: it applies these options itself, before it converts a cell.
FileFormat with_selection(FileFormat format);

}  // namespace sig
