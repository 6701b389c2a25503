#include "kernels/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <cstdlib>

namespace sig {
namespace {

// Each sink has a level of its own, so the logger passes everything on.
spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    const char* level = std::getenv("SIG_LOG");
    const auto terminal = std::make_shared<spdlog::sinks::stderr_sink_mt>();
    terminal->set_level(level != nullptr ? spdlog::level::from_str(level) : spdlog::level::off);
    spdlog::logger made("sig", terminal);
    made.set_level(spdlog::level::trace);
    return made;
  }();
  return instance;
}

}  // namespace

void log_line(LogLevel level, std::string_view line) {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  logger().log(kLevels.at(static_cast<size_t>(level)), spdlog::string_view_t(line.data(), line.size()));
}

void add_log_sink(std::shared_ptr<spdlog::sinks::sink> sink) { logger().sinks().push_back(std::move(sink)); }

}  // namespace sig
