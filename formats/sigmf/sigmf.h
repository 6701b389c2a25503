#pragma once

#include "formats/file_format.h"

namespace sig {

// The Signal Metadata Format: a file of samples, and beside it a file of JSON that describes them.
FileFormat sigmf_format();

}  // namespace sig
