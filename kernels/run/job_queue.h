#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "kernels/backend.h"

namespace sig {

// A FIFO of the jobs that have started but whose results have not been delivered.
//
// With a worker thread, each result is delivered as soon as it is ready. Without one, results are delivered
// inside wait_for_room() and drain().
class JobQueue {
 public:
  using Deliver = std::function<void(const JobStats&)>;

  // `start_worker` is called at the first job, and again after clear(). It starts a thread that calls
  // deliver_oldest() until that throws.
  explicit JobQueue(std::function<void()> start_worker = nullptr) : start_worker_(std::move(start_worker)) {}

  // After halt(), these four throw.
  void wait_for_room(size_t most);
  void add(std::unique_ptr<Work> work, Deliver deliver);  // `work` may be null.
  void drain();
  void deliver_oldest();

  [[nodiscard]] bool is_idle();

  // Wakes all waiting threads and makes further calls throw by calling `raise`, so that each thread gets an
  // exception of its own. halt(nullptr) ends that state.
  void halt(std::function<void()> raise);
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
  size_t unfinished_ = 0;  // The queued jobs, plus the one that the worker is waiting for.
  size_t undelivered_ = 0;
  std::function<void()> raise_;  // Set while halted.
  bool has_worker_ = false;
};

}  // namespace sig
