#pragma once

#include "formats/file_format.h"

namespace sig {

// NumPy's file of one array, of shape (rows, columns).
FileFormat npy_format();

}  // namespace sig
