#pragma once

#include "elements/core/element.h"
#include "formats/file_format.h"

namespace sig {

// sigNAMEenc. `schema` must outlive its elements.
ElementKind encoder_kind(const FileFormat& format);

}  // namespace sig
