#pragma once

#include <functional>
#include <string>

namespace sig::command {

// Makes SIGINT, SIGTERM and SIGHUP delete ResultFile's hidden file before they end the process. A closed pipe
// or a file size limit becomes a write error instead of a signal. Call this before any thread starts.
void watch_signals();

// Handles any pending signal, then runs `change` with signals deferred. `change` returns the hidden file's
// new path, or an empty string if there is no longer one.
void change_hidden_file(const std::function<std::string()>& change);

// Handles any pending signal, then returns whether an OnInterrupt has accepted one.
bool was_interrupted();

// During this object's lifetime, the first SIGINT, SIGTERM or SIGHUP calls `action`, on any thread. If
// `action` returns true, the process continues until a further SIGINT or SIGTERM.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<bool()> action);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();
};

}  // namespace sig::command
