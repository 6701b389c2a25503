#pragma once

#include "pipelines/command/request.h"

namespace sig::command {

// Runs `gst-sig align`: one pipeline from all inputs to one output. Returns the exit status.
int align_all(const Request& given);

}  // namespace sig::command
