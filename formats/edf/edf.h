#pragma once

#include "formats/file_format.h"

namespace sig {

// Biosignals. The signals of one rate are a stream, and the annotations are another. Both formats read either
// kind of file; EDF is written with 16 bits, and BDF with 24.
FileFormat edf_format();
FileFormat bdf_format();

}  // namespace sig
