#pragma once

#include "pipelines/command/request.h"

namespace sig::command {

// Runs the verb on each input in turn, and returns the exit status. A failed input does not stop the rest.
int transform_each(const Request& request);

}  // namespace sig::command
