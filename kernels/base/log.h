#pragma once

#include <fmt/format.h>
#include <spdlog/fwd.h>

#include <cstdint>
#include <memory>
#include <string_view>

// The spdlog logger "sig". The variable SIG_LOG=debug, info, warn or error shows it on standard error.
namespace sig {

enum class LogLevel : uint8_t { debug, info, warning, error };

void log_line(LogLevel level, std::string_view line);

template <class... Args>
void log_debug(fmt::format_string<Args...> text, Args&&... args) {
  log_line(LogLevel::debug, fmt::format(text, std::forward<Args>(args)...));
}

// Also sends the log to a front end's own log. Call this before any other thread logs.
void add_log_sink(std::shared_ptr<spdlog::sinks::sink> sink);

}  // namespace sig
