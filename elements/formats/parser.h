#pragma once

#include "elements/core/element.h"
#include "formats/file_format.h"

namespace sig {

// Describes the element sigNAMEparse, such as sigcsvparse. `format` must outlive the elements.
ElementKind parser_kind(const FileFormat& format);

}  // namespace sig
