#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

namespace sig {

bool log_is_shown();
void log_line(std::string_view line);

// Writes to the spdlog logger "sig", which GST_DEBUG=sig*:5 shows.
template <class... Args>
void log_debug(fmt::format_string<Args...> text, Args&&... args) {
  if (log_is_shown()) log_line(fmt::format(text, std::forward<Args>(args)...));
}

}  // namespace sig
