#pragma once

#include "formats/file_format.h"

namespace sig {

FileFormat flac_format();

}  // namespace sig
