#pragma once

#include <fmt/format.h>

#include <memory>
#include <string_view>
#include <utility>

namespace spdlog::sinks {
class sink;
}

// Writes to the spdlog logger "sig". SIG_LOG=debug shows the log on standard error.
namespace sig {

void log_line(std::string_view line);

template <class... Args>
void log_debug(fmt::format_string<Args...> text, Args&&... args) {
  log_line(fmt::format(text, std::forward<Args>(args)...));
}

// Also sends the log to a front end's sink. Call this before any other thread logs.
void add_log_sink(std::shared_ptr<spdlog::sinks::sink> sink);

}  // namespace sig
