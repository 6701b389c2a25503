#pragma once

#include <optional>

#include "pipelines/command/request.h"

namespace sig::command {

// Returns nothing after printing the help or the version, if either was asked for. Throws UsageError.
std::optional<Request> parse_arguments(int argc, const char* const* argv);

}  // namespace sig::command
