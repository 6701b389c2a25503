#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "pipelines/command/files.h"

namespace sig::command {

// A bar on standard error for the share of the input files that has been worked through.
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
  struct Counts {
    std::atomic<int64_t> bytes = 0;
    // The pipeline's times before and after sigresample, which may take long over a few rows.
    std::atomic<int64_t> time_in = 0;
    std::atomic<int64_t> time_out = 0;
  };

  [[nodiscard]] double share_done() const;

  int64_t total_ = 0;
  std::shared_ptr<Counts> counts_ = std::make_shared<Counts>();  // The elements may outlive this.
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool is_shown_ = false;
};

}  // namespace sig::command
