#pragma once

#include <future>
#include <utility>
#include <vector>

namespace tbb {

class task_group {
 public:
  template <class F>
  void run(F f) {
    tasks_.push_back(std::async(std::launch::async, std::move(f)));
  }

  void wait() {
    for (std::future<void>& task : std::exchange(tasks_, {})) task.get();
  }

 private:
  std::vector<std::future<void>> tasks_;
};

}  // namespace tbb
