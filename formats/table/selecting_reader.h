#pragma once

#include "formats/file_format.h"

namespace sig {

// Gives a format of plain numbers the options `select`, `where`, `missing`, `time` and `time-unit`, which
// then apply to the rows of its reader. The table reader applies them itself, before it converts a cell.
FileFormat with_selection(FileFormat format);

}  // namespace sig
