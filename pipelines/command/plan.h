#pragma once

#include <string>
#include <vector>

#include "pipelines/command/launch.h"
#include "pipelines/command/request.h"

namespace sig::command {

// The parser, transform and encoder that take `input` to `output`, each with the flags that it has; for a
// verb that only reads, the parser alone. Throws UsageError for all that is wrong without reading any input.
std::vector<Stage> plan_stages(const Request& request, const std::string& input, const std::string& output);

// The name of the result of `input` in a folder: its own, with the extension of what is written.
std::string result_name(const Request& request, const std::string& input);

// Every file that the request reads, those that flags name included.
std::vector<std::string> files_read(const Request& request);

}  // namespace sig::command
