#pragma once

#include "formats/file_format.h"

namespace sig {

// ROS 2 bags. Each topic is a stream, with a column for each field of its messages.
FileFormat mcap_format();

}  // namespace sig
