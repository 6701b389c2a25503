#pragma once

#include <atomic>
#include <deque>
#include <optional>

#include "pipelines/command/files.h"
#include "pipelines/command/request.h"

namespace sig::command {

// Measures how much of a job is done, by comparing the newest output row with where the inputs will end.
// It is made before the pipeline starts, which must stop before it is destroyed.
class Progress {
 public:
  Progress(const Pipeline& pipeline, const Request& request, const Inputs& inputs);

  // From 0 to 1. The length of a file's unread part is estimated from its bytes.
  [[nodiscard]] double share_done() const { return share(true); }
  // The share of the result's size that has been made. It errs on the high side, and is 1 where rows may be
  // left out at will, or are live.
  [[nodiscard]] double share_of_result() const;

 private:
  // The rows that have passed a pad. Their places are seconds if the job goes by time, else row numbers.
  struct Passed {
    std::atomic<int64_t> rows = 0;
    std::atomic<double> first = 0;
    std::atomic<double> last = 0;
  };
  struct Source : Passed {
    int64_t size = 0;  // In bytes; 0 for a pipe.
    std::atomic<int64_t> bytes = 0;
    std::atomic<int64_t> all_rows = 0;  // 0 unless the format states it.
    double time_offset = 0;

    [[nodiscard]] double share_read() const;
  };

  void watch_rows(GstPad* pad, Passed& passed, double ratio);
  [[nodiscard]] double share(bool extrapolates) const;

  const Request& request_;
  bool goes_by_time_;
  std::deque<Source> sources_;
  Passed output_;
  std::atomic<double> end_;  // Of --end.
  std::atomic<bool> is_live_ = false;
};

}  // namespace sig::command
