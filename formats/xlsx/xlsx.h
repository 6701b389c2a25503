#pragma once

#include "formats/file_format.h"

namespace sig {

// Excel workbooks (ECMA-376). A sheet is turned into the text of a table, which the table reader reads.
FileFormat xlsx_format();

}  // namespace sig
