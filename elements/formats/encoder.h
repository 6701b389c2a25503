#pragma once

#include "elements/core/element.h"
#include "formats/file_format.h"

namespace sig {

// "sigNAMEenc", such as sigcsvenc, or "sigNAMEsink" for a format that opens paths.
std::string encoder_name(const FileFormat& format);

// Describes that element. `format` must outlive the elements.
ElementKind encoder_kind(const FileFormat& format);

}  // namespace sig
