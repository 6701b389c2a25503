#pragma once

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <deque>
#include <memory>
#include <optional>

namespace sig::csv {

// Runs jobs on several cores, and gives their results back in order.
template <class Result>
class Jobs {
 public:
  // With 0, a thread for each core.
  explicit Jobs(int64_t threads) : most_threads_(threads) {}
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  ~Jobs() {
    for (Job& job : jobs_) arena_.execute([&] { job.group.wait(); });
  }

  // Enough to keep the cores busy, and few enough for flat memory.
  [[nodiscard]] bool is_full() const {
    return !jobs_.empty() && size() >= std::min(2 * arena_.max_concurrency(), 24);
  }
  [[nodiscard]] bool empty() const { return jobs_.empty(); }
  [[nodiscard]] int64_t size() const { return std::ssize(jobs_); }

  template <class Work>
  void start(Work work) {
    // Counting the cores loads libraries, which a short file need not wait for.
    if (!arena_.is_active()) {
      const int cores = tbb::info::default_concurrency();
      arena_.initialize(most_threads_ > 0 && most_threads_ < cores ? static_cast<int>(most_threads_) : cores);
    }
    Job& job = jobs_.emplace_back();
    arena_.execute([&] {
      job.group.run([&job, work = std::move(work)] {
        try {
          job.result = work();
        } catch (...) {
          job.failure = std::current_exception();
        }
      });
    });
  }

  // The caller works on jobs while it waits.
  Result finish_oldest() {
    Job& job = jobs_.front();
    arena_.execute([&] { job.group.wait(); });
    if (job.failure) std::rethrow_exception(job.failure);
    Result result = std::move(job.result);
    jobs_.pop_front();
    return result;
  }

 private:
  struct Job {
    tbb::task_group group;
    Result result;
    std::exception_ptr failure;
  };

  int64_t most_threads_;
  // An arena of its own, so that any thread can wait for the jobs.
  tbb::task_arena arena_;
  std::deque<Job> jobs_;
};

}  // namespace sig::csv
