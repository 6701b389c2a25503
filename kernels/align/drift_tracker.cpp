#include "kernels/align/drift_tracker.h"

#include <algorithm>
#include <cmath>

namespace sig {

double DriftTracker::ticks_since_last(int64_t own) const {
  return std::round(ticks_between(own_, own) * pace_);
}

bool DriftTracker::observe(int64_t own, int64_t other, bool may_jump) {
  constexpr double kOneSecond = 1e9;
  constexpr double kTolerance = 1.5e6;  // Matroska rounds timestamps to milliseconds.
  constexpr double kMostJitter = 40e6;  // As in GStreamer's audio sinks.
  constexpr double kMemory = 30 * kOneSecond;
  constexpr double kMostSlew = 0.02;
  // A line of this many rows trusts its slope as much as two readings a second apart would.
  constexpr double kRowsOfPrior = 2e6;

  const bool is_first = !line_;
  if (!line_) line_.emplace(other, 0, 1, kRowsOfPrior);
  const double elapsed = is_first ? 0 : ticks_between(own_, own);
  other_ = is_first ? other : convert(own);
  own_ = own;
  line_->skip(elapsed);

  const double delay = line_->delay(other, 0);
  const bool is_break = is_first || elapsed < 0 || std::abs(delay) > (may_jump ? kTolerance : kMostJitter);
  if (is_break) {
    line_->place(other, 0, 0);
    line_->loosen(1);
  } else {
    line_->fit(delay, std::max(kMemory / std::max(elapsed, 1.0), 8.0));
    line_->skip(-1);
  }
  // A small step back is slewed out, since rows with times that have passed would be lost.
  const double ahead = ticks_between(other, other_);
  const bool jumps = is_break && (ahead < 0 || ahead > kOneSecond);
  if (jumps) other_ = other;
  const double error = line_->delay(other_, 0);
  has_drifted_ = has_drifted_ || std::abs(error) > kTolerance;
  if (has_drifted_)
    pace_ =
        std::clamp(line_->step() - error / std::max(kOneSecond, 2 * elapsed), 1 - kMostSlew, 1 + kMostSlew);
  return jumps;
}

}  // namespace sig
