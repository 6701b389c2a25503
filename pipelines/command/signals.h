#pragma once

#include <functional>
#include <string>

namespace sig::command {

// From now on SIGINT, SIGTERM and SIGHUP remove the unfinished file before they end the process, and a closed
// pipe or a file size limit is an error of the write. Call it before any thread starts.
void watch_signals();

// Runs `change` with signals held off. It returns the path of the unfinished file, or nothing if there is
// none.
void change_unfinished_file(const std::function<std::string()>& change);

// While it lives, the first SIGINT or SIGTERM calls `action` on another thread, and does not end the process.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> action);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();
};

}  // namespace sig::command
