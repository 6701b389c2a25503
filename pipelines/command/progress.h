#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "pipelines/command/files.h"

namespace sig::command {

// A bar on standard error for the share of the input files that has been read.
class Progress {
 public:
  // Before the pipeline starts. It shows nothing unless standard error is a terminal and all inputs are
  // files.
  Progress(const Pipeline& pipeline, const Inputs& inputs, bool is_wanted);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  // How long to wait for a message before the next draw().
  [[nodiscard]] GstClockTime patience() const { return total_ > 0 ? GST_SECOND / 4 : GST_CLOCK_TIME_NONE; }
  void draw();
  // Makes way for a line of text.
  void clear();

 private:
  using Count = std::shared_ptr<std::atomic<int64_t>>;  // The sources may outlive this.

  int64_t total_ = 0;
  Count read_ = std::make_shared<std::atomic<int64_t>>(0);
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool is_shown_ = false;
};

}  // namespace sig::command
