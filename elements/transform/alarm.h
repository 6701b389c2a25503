#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace sig {

// Calls a function on a thread of its own, which starts when it is first set. A clock's callbacks share one
// thread, so they may not push.
class Alarm {
 public:
  // `ring` must call take(), once it holds the lock that the callers of set() hold.
  explicit Alarm(std::function<void()> ring) : ring_(std::move(ring)) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() { stop(); }

  // Seconds from now, or never.
  void set(std::optional<double> seconds);
  // Whether it is still due. It then does not ring again.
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
