#pragma once

#include "pipelines/command/request.h"

namespace sig::command {

// Takes each input in turn through the verb's element to its output. A bad one does not stop the rest.
int transform_each(const Request& request);

}  // namespace sig::command
