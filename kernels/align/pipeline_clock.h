#pragma once

#include "kernels/align/drift_tracker.h"

namespace sig {

// Converts a pipeline's running time to the time of arrival stamps. The running time stands still in a pause,
// and its clock may be a sound card's, which drifts, or the system's, which can be set.
class PipelineClock {
 public:
  // In nanoseconds.
  struct Reading {
    int64_t running;
    int64_t arrival;     // At the same moment.
    int64_t resumed_at;  // The running time at the end of the last pause.
  };

  void observe(const Reading& reading);

  [[nodiscard]] bool has_readings() const { return tracker_.has_readings(); }
  // Buffers from before the last pause or step of the clock may still be on their way, and keep their old
  // times.
  [[nodiscard]] int64_t arrival_at(int64_t running) const;
  // When the running time would have been 0, if it had always run as it does now.
  [[nodiscard]] int64_t start() const { return tracker_.convert(tracker_.last()) - tracker_.last(); }

 private:
  DriftTracker tracker_;
  DriftTracker before_jump_;
  // The running times that before_jump_ converts.
  int64_t old_from_ = 0;
  int64_t old_end_ = 0;
  int64_t resumed_at_ = 0;
};

}  // namespace sig
