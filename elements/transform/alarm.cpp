#include "elements/transform/alarm.h"

#include "elements/core/clock_time.h"

namespace sig {

void Alarm::set(std::optional<double> seconds) {
  const std::lock_guard lock(mutex_);
  const auto before = due_;
  due_ =
      seconds ? Clock::now() + std::chrono::nanoseconds(to_clock_time(*seconds)) : Clock::time_point::max();
  if (seconds && !thread_.joinable()) thread_ = std::thread(&Alarm::run, this);
  if (due_ < before) changed_.notify_all();
}

bool Alarm::take() {
  const std::lock_guard lock(mutex_);
  if (Clock::now() < due_) return false;
  due_ = Clock::time_point::max();
  return true;
}

void Alarm::run() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    if (const auto due = due_; Clock::now() < due) {
      due == Clock::time_point::max() ? changed_.wait(lock)
                                      : static_cast<void>(changed_.wait_until(lock, due));
      continue;
    }
    lock.unlock();
    ring_();
    lock.lock();
  }
}

void Alarm::stop() {
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  changed_.notify_all();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
  lock.lock();
  is_stopping_ = false;
  due_ = Clock::time_point::max();
}

}  // namespace sig
