#pragma once

#include "formats/file_format.h"

namespace sig {

// JSON lines: an object on each line. The table reader and writer do the work.
FileFormat jsonl_format();

}  // namespace sig
