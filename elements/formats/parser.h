#pragma once

#include "elements/core/element.h"
#include "formats/file_format.h"

namespace sig {

// "sigNAMEparse", such as sigcsvparse, or "sigNAMEsrc" for a format that opens paths.
std::string parser_name(const FileFormat& format);

// Describes that element. `format` must outlive the elements.
ElementKind parser_kind(const FileFormat& format);

}  // namespace sig
