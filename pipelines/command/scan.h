#pragma once

#include <functional>

#include "kernels/base/rows.h"
#include "pipelines/command/launch.h"
#include "pipelines/command/request.h"

namespace sig::command {

using TakeRows = std::function<void(const Schema&, const Rows&)>;

// Reads an input through its `branch`, for a verb that only reads. `take` runs on a streaming thread, and is
// called at least once. Returns the input's name.
std::string scan_rows(const Request& request, const std::string& path, const std::vector<Stage>& branch,
                      const TakeRows& take);

}  // namespace sig::command
