#pragma once

#include <optional>

#include "pipelines/command/request.h"

namespace sig::command {

// Nothing if the arguments asked for help or the version, which has then been printed. Throws UsageError.
std::optional<Request> parse_arguments(int argc, const char* const* argv);

}  // namespace sig::command
