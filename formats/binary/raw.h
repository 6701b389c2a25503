#pragma once

#include "formats/file_format.h"

namespace sig {

// Rows with no header, in native byte order. With `stamped`, each starts with an int64 of nanoseconds.
FileFormat raw_format();

}  // namespace sig
