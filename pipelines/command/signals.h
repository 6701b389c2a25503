#pragma once

#include <functional>
#include <set>
#include <string>

namespace sig::command {

// Makes SIGINT, SIGTERM and SIGHUP delete the hidden files of ResultFile before they end the process. A
// closed pipe or a file size limit becomes a write error instead of a signal. Call this before any thread
// starts.
void watch_signals();

// Handles any pending signal, then runs `change` with signals deferred. `change` keeps the set of the hidden
// files' paths up to date.
using HiddenFiles = std::set<std::string>;
void change_hidden_files(const std::function<void(HiddenFiles&)>& change);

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
