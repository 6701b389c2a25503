#pragma once

#include "elements/core/element.h"
#include "formats/file_format.h"

namespace sig {

// Describes the element sigNAMEenc, such as sigcsvenc. `format` must outlive the elements.
ElementKind encoder_kind(const FileFormat& format);

}  // namespace sig
