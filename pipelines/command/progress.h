#pragma once

#include <atomic>
#include <deque>

#include "kernels/base/rows.h"
#include "pipelines/command/files.h"
#include "pipelines/command/request.h"

namespace sig::command {

// Measures how much of a job is done, by comparing the newest output row with where the inputs will end.
// Create it before the pipeline starts, and stop the pipeline before destroying it.
class Progress {
 public:
  Progress(const Pipeline& pipeline, const Request& request, const Inputs& inputs);

  // From 0 to 1. A file's end is estimated from its size. A pipe's end is taken to be its newest row.
  [[nodiscard]] double share_done() const;

  // Whether the output grows in proportion to share_done(). False for stamped or live rows, --gaps drop and
  // N-D arrays.
  [[nodiscard]] bool result_grows_evenly() const;
  [[nodiscard]] bool reads_pipe() const;

  // Makes the share exact, by reading each file of unknown length to its end, once.
  void measure_files();

 private:
  // The rows that have passed a pad. `first` and `last` are seconds if `goes_by_time_`, else row numbers.
  struct Passed {
    std::atomic<int64_t> rows = 0;
    std::atomic<double> first = 0;
    std::atomic<double> last = 0;
    std::atomic<bool> has_stamps = false;
  };
  struct Source : Passed {
    const Input* input = nullptr;
    GstElement* parser = nullptr;
    int64_t size = 0;  // In bytes; 0 for a pipe.
    std::atomic<int64_t> bytes = 0;
    std::atomic<int64_t> all_rows = 0;  // 0 unless the format states it.
    double time_offset = 0;
    Passed measured;

    [[nodiscard]] double share_read() const;
    [[nodiscard]] double end() const;
  };

  void watch_rows(GstPad* pad, Passed& passed, double ratio);
  void note(Passed& passed, const Schema& schema, const Rows& rows, double ratio) const;

  const Request& request_;
  bool goes_by_time_;
  double ratio_;  // Rows out for each row in, where the job does not go by time.
  std::deque<Source> sources_;
  Passed output_;
  std::atomic<double> end_;  // The value of --end, in seconds.
  std::atomic<bool> is_live_ = false;
  std::atomic<bool> has_layout_ = false;  // Whether the rows are those of an ArrayLayout.
};

}  // namespace sig::command
