#pragma once

#include <algorithm>

#include "kernels/run/stream.h"

namespace sig {

// Keeps an input from being taken for late when the whole pipeline was held up: by a busy or suspended
// machine, a blocked sink or a pause. The task's deadline has then passed, but the input's rows are still on
// their way, and its threads need a moment to deliver them. Times are seconds on the monotonic clock.
class Grace {
 public:
  // The task has stood still from `since` to `now`, and an input is late from `due` on.
  void note_standstill(double since, double now, double due) {
    constexpr double kLeastStandstill = 0.05;
    if (now - since < kLeastStandstill || is_spent_) return;
    end_ = now + std::min(now - since, kLeastPause);
    is_spent_ = due <= now;
  }
  // Call while the sources are paused. Returns when to look again.
  double note_pause(double now) {
    end_ = now + kLeastPause;
    return now + kLeastPause / 4;
  }
  // Call when nothing is overdue. Until then there is one grace only, or a machine that is always busy could
  // hold rows back for ever.
  void renew() { is_spent_ = false; }

  // No input is late before this time.
  [[nodiscard]] double end() const { return end_; }

 private:
  double end_ = 0;
  bool is_spent_ = false;
};

}  // namespace sig
