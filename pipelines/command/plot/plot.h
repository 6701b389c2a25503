#pragma once

#include "pipelines/command/request.h"

namespace sig::command {

// Draws all inputs into one picture.
int plot_all(const Request& request);

}  // namespace sig::command
