#pragma once

#include <functional>
#include <string>

namespace sig::command {

// From now on SIGINT, SIGTERM and SIGHUP remove the hidden file before they end the process, and a closed
// pipe or a file size limit is an error of the write. Call it before any thread starts.
void watch_signals();

// Acts on any signal that has come, then runs `change` with signals held off. `change` returns the path of
// the hidden file, or nothing if there is none.
void change_hidden_file(const std::function<std::string()>& change);

// Whether a signal has come that OnInterrupt took, even if only just now.
bool was_interrupted();

// While it lives, the first of those signals calls `action`, on any thread. If that returns true the process
// goes on, until a further SIGINT or SIGTERM.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<bool()> action);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();
};

}  // namespace sig::command
