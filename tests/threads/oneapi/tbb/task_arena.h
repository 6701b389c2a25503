#pragma once

namespace tbb {

class task_arena {
 public:
  explicit task_arena(int threads = 0) : threads_(threads) {}

  void initialize(int threads) { threads_ = threads; }
  [[nodiscard]] bool is_active() const { return threads_ > 0; }
  [[nodiscard]] int max_concurrency() const { return threads_; }

  template <class F>
  void execute(F f) {
    f();
  }

 private:
  int threads_;
};

namespace this_task_arena {

inline thread_local int thread_index = 0;
inline int current_thread_index() { return thread_index; }

}  // namespace this_task_arena
}  // namespace tbb
