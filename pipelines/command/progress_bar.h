#pragma once

#include <chrono>

namespace sig::command {

// A bar on standard error, with the share of a job that is done and the time left.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void draw(double done);
  // Erases the bar, so that a line of text can be printed.
  void clear();

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool is_shown_ = false;
};

}  // namespace sig::command
