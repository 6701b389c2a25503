#pragma once

#include "formats/file_format.h"

namespace sig {

// Descriptors: fvecs, bvecs and ivecs, and Lowe's SIFT text.
FileFormat vecs_format();

}  // namespace sig
