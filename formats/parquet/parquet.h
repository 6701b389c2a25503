#pragma once

#include "formats/file_format.h"

namespace sig {

FileFormat parquet_format();
// Arrow's IPC format, which is also called Feather.
FileFormat arrow_format();

}  // namespace sig
