#pragma once

#include <string>
#include <vector>

#include "pipelines/command/launch.h"
#include "pipelines/command/request.h"

namespace sig::command {

// The parsers, transform and encoder that take `inputs` to `output`, each with the flags that it has; for a
// verb that only reads, no trunk. Throws UsageError for all that is wrong without reading any input.
PipelinePlan make_plan(const Request& request, const std::vector<std::string>& inputs,
                       const std::string& output);

// The formats that can be written, or read.
std::vector<std::string> format_names(bool writes);

// The name of the result of `input` in a folder: its own, with the extension of what is written.
std::string result_name(const Request& request, const std::string& input);

// Every file that the request reads, those that flags name included.
std::vector<std::string> files_read(const Request& request);

}  // namespace sig::command
