#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace sig {

// A timer that calls `ring` on its own thread, which the first set() starts. A GstClock callback will not do:
// all of a clock's callbacks share one thread, so they must not block in a push.
class Alarm {
 public:
  // `ring` must acquire the lock that the callers of set() hold, and then call take().
  explicit Alarm(std::function<void()> ring) : ring_(std::move(ring)) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() { stop(); }

  // Sets the alarm for `seconds` from now. std::nullopt cancels it.
  void set(std::optional<double> seconds);
  // Returns whether the alarm is still due, and if so clears it.
  bool take();
  void stop();

 private:
  using Clock = std::chrono::steady_clock;

  void run();

  std::function<void()> ring_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Clock::time_point due_ = Clock::time_point::max();
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace sig
