#pragma once

#include "elements/core/element.h"
#include "formats/file_format.h"

namespace sig {

// sigNAMEparse. `schema` must outlive its elements.
ElementKind parser_kind(const FileFormat& format);

}  // namespace sig
