#pragma once

#include "formats/file_format.h"

namespace sig {

// Tables of text, as loggers, instruments and spreadsheets save them.
FileFormat csv_format();

}  // namespace sig
