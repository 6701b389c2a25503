#pragma once

#include "pipelines/command/request.h"

namespace sig::command {

// Takes all inputs through one element to one output.
int align_all(const Request& request);

}  // namespace sig::command
