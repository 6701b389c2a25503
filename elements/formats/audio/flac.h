#pragma once

#include "elements/formats/file_format.h"

namespace sig {

FileFormat flac_format();

}  // namespace sig
