#pragma once

#include <optional>

#include "kernels/order/stamps/line.h"

namespace sig {

// Converts the times of one clock to those of another, from noisy readings of both. Times are in nanoseconds.
// The conversion is a constant offset until the clocks have drifted apart. From then on it slews towards a
// line through the last minute of readings, so that it stays continuous and rising.
class DriftTracker {
 public:
  // Takes a reading. With `may_jump`, the other clock is known to have had a break. Returns whether the
  // conversion has jumped, which it also does if a reading is 40 ms late or a second early.
  bool observe(int64_t own, int64_t other, bool may_jump);

  [[nodiscard]] bool has_readings() const { return line_.has_value(); }
  [[nodiscard]] bool has_drifted() const { return has_drifted_; }
  // The own time of the last reading.
  [[nodiscard]] int64_t last() const { return own_; }
  [[nodiscard]] int64_t convert(int64_t own) const { return Line::plus(other_, ticks_since_last(own)); }

 private:
  [[nodiscard]] double ticks_since_last(int64_t own) const;

  std::optional<Line> line_;  // Its rows are nanoseconds of the own clock, counted from own_.
  int64_t own_ = 0;
  int64_t other_ = 0;  // What own_ converts to.
  double pace_ = 1;
  bool has_drifted_ = false;
};

}  // namespace sig
