#pragma once

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <exception>

namespace sig {

// Runs tasks on TBB's workers, and returns their results in the order in which they were started. Unlike
// parallel_pipeline and Threads::share, it leaves the caller free to read or write while the tasks run.
template <class Result>
class OrderedTasks {
 public:
  // `threads` = 0 means one thread for each core.
  explicit OrderedTasks(int64_t threads) : most_threads_(threads) {}
  OrderedTasks(const OrderedTasks&) = delete;
  OrderedTasks& operator=(const OrderedTasks&) = delete;
  ~OrderedTasks() {
    for (Task& task : tasks_) arena_.execute([&] { task.group.wait(); });
  }

  // Whether enough tasks are queued to keep the cores busy. The limit keeps memory use constant.
  [[nodiscard]] bool is_full() const {
    return !tasks_.empty() && size() >= std::min(2 * arena_.max_concurrency(), 24);
  }
  [[nodiscard]] bool empty() const { return tasks_.empty(); }
  [[nodiscard]] int64_t size() const { return std::ssize(tasks_); }

  template <class Work>
  void start(Work work) {
    // Counting the cores loads libraries, which a short file need not wait for.
    if (!arena_.is_active()) {
      const int cores = tbb::info::default_concurrency();
      arena_.initialize(most_threads_ > 0 && most_threads_ < cores ? static_cast<int>(most_threads_) : cores);
    }
    Task& task = tasks_.emplace_back();
    arena_.execute([&] {
      task.group.run([&task, work = std::move(work)] {
        try {
          task.result = work();
        } catch (...) {
          task.failure = std::current_exception();
        }
      });
    });
  }

  // Returns the oldest task's result, or rethrows its exception. The caller runs tasks while it waits.
  Result finish_oldest() {
    Task& task = tasks_.front();
    arena_.execute([&] { task.group.wait(); });
    if (task.failure) std::rethrow_exception(task.failure);
    Result result = std::move(task.result);
    tasks_.pop_front();
    return result;
  }

 private:
  struct Task {
    tbb::task_group group;
    Result result;
    std::exception_ptr failure;
  };

  int64_t most_threads_;
  // With its own arena, any thread can wait for the tasks.
  tbb::task_arena arena_;
  std::deque<Task> tasks_;
};

}  // namespace sig
