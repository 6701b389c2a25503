#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>

#include "kernels/backend.h"

namespace sig {

// The jobs that have been started and whose results have not gone out yet, in order.
//
// With a worker thread, a result goes out as soon as it is ready. Without one, it goes out during a later
// call that has to wait.
class JobQueue {
 public:
  using Deliver = std::function<void(const JobStats&)>;

  // `start_worker` is called at the first job, and again after clear(). It starts a thread that calls
  // deliver_oldest() until that throws.
  explicit JobQueue(std::function<void()> start_worker = nullptr) : start_worker_(std::move(start_worker)) {}

  // These throw the reason given to halt().
  void wait_for_room(size_t most);
  void add(std::unique_ptr<Work> work, Deliver deliver);  // `work` may be null.
  void drain();
  void deliver_oldest();

  [[nodiscard]] bool is_idle();

  // Wakes all who wait, and refuses more until it is called with null.
  void halt(std::exception_ptr reason);
  // Drops the jobs. Any worker must have stopped.
  void clear();

 private:
  struct Entry {
    std::unique_ptr<Work> work;
    Deliver deliver;
  };

  void wait_until_below(const size_t& count, size_t most);
  void throw_if_halted() const;

  std::function<void()> start_worker_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> entries_;
  size_t unfinished_ = 0;  // Those queued, and the one that the worker waits for.
  size_t undelivered_ = 0;
  std::exception_ptr halt_reason_;
  bool has_worker_ = false;
};

}  // namespace sig
