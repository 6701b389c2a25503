#pragma once

#include "pipelines/command/request.h"

namespace sig::command {

// Prints what the input holds or, with no input, the backends.
int print_info(const Request& request);

}  // namespace sig::command
