#pragma once

#include <string_view>

#include "formats/mcap/types.h"

namespace sig::mcap {

// Reads concatenated files in the subset of OMG IDL that ROS 2 uses. Throws Error at anything else.
Structs parse_idl(std::string_view text);

}  // namespace sig::mcap
