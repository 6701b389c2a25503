#pragma once

#include "formats/file_format.h"

namespace sig {

// Rows with no header, in native byte order, each after an int64 of nanoseconds if `stamped`.
FileFormat raw_format();

}  // namespace sig
