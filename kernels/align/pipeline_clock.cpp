#include "kernels/align/pipeline_clock.h"

#include <numeric>
#include <utility>

namespace sig {

void PipelineClock::observe(const Reading& reading) {
  const DriftTracker before = tracker_;
  const bool has_paused = std::exchange(resumed_at_, reading.resumed_at) != reading.resumed_at;
  if (!tracker_.observe(reading.running, reading.arrival, has_paused) || !before.has_readings()) {
    // A clock that was set back comes to the old times again.
    if (old_end_ == INT64_MAX && reading.running >= old_from_) old_end_ = old_from_;
    return;
  }
  before_jump_ = before;
  const int64_t middle = std::midpoint(before.last(), reading.running);
  const bool is_set_back = reading.running < before.last();
  old_from_ = is_set_back ? middle : INT64_MIN;
  old_end_ = is_set_back ? INT64_MAX : (has_paused ? reading.resumed_at : middle);
}

int64_t PipelineClock::arrival_at(int64_t running) const {
  return (old_from_ <= running && running < old_end_ ? before_jump_ : tracker_).convert(running);
}

}  // namespace sig
