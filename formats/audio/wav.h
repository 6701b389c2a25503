#pragma once

#include "formats/file_format.h"

namespace sig {

FileFormat wav_format();

}  // namespace sig
