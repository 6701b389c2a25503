#include "kernels/times/drift_loop.h"

#include <algorithm>
#include <cmath>

namespace sig {
namespace {

// A lag's weight in the line falls by e in this many seconds or lags, whichever is longer.
constexpr double kFadeSeconds = 120;
constexpr double kFadeLags = 200;

// A locked loop leaves an error alone up to the first of these. It stops the error by the second, and gives
// up its lock at the third.
constexpr double kIdleError = 3e-3;
constexpr double kStopError = 7e-3;
constexpr double kUnlockError = 8e-3;

}  // namespace

void DriftLoop::restart() {
  time_ = stretch_ = weight_ = mean_time_ = mean_lag_ = recent_offset_ = 0;
  trim_ = std::clamp(drift(), -kMostTrim, kMostTrim);
  unlock();
}

// 40 ms is the jitter that GStreamer's audio sinks tolerate.
double DriftLoop::tolerance() const { return std::max({0.04, 6 * std::sqrt(variance_), step_ / 2}); }

bool DriftLoop::expects(double time, double lag) const {
  const double unknown_drift = std::min(kMostTrim, tolerance() / std::sqrt(squares_));
  return std::abs(lag - line_at(time)) <= tolerance() + unknown_drift * (time - time_);
}

bool DriftLoop::is_lost() const { return std::abs(error()) > 5 * tolerance(); }

void DriftLoop::observe(double time, double lag) {
  const double elapsed = time - time_;
  stretch_ += trim_ * elapsed;
  time_ = time;
  fit(weight_ > 0 ? screen(lag, elapsed) : lag, elapsed);
  if (is_locked_ && std::abs(error()) > kUnlockError) unlock();
  is_locked_ ? hold(elapsed) : acquire(elapsed);
  trim_ = std::clamp(trim_, -kMostTrim, kMostTrim);
}

void DriftLoop::note_offset(double offset) {
  variance_ += (offset * offset - variance_) / std::min(static_cast<double>(++count_), kFadeLags);
}

double DriftLoop::screen(double lag, double elapsed) {
  constexpr double kLeastWeight = 16;
  constexpr double kLeastShift = 4e-3;
  const double line = line_at(time_);
  const double jitter = std::sqrt(variance_);
  const double most = tolerance() + (weight_ < kLeastWeight ? kMostTrim * elapsed : 0);
  const double offset = std::clamp(lag - line, -most, most);
  note_offset(offset);
  if (weight_ < kLeastWeight) return line + offset;

  const double usual = std::max(3 * jitter, 2 * kLeastShift);
  const double clipped = std::clamp(offset, -usual, usual);
  const double share = std::min(elapsed, 0.125);  // For a mean over a second, or over eight lags.
  recent_offset_ += (clipped - recent_offset_) * share;
  if (std::abs(recent_offset_) <= std::max(kLeastShift, 5 * jitter * std::sqrt(share / 2)))
    return line + clipped;
  // The lags have left the line, since a few rows were lost or the drift has changed. A new line starts.
  products_ = drift() * kGuessWeight;
  squares_ = kGuessWeight;
  weight_ = recent_offset_ = 0;
  unlock();
  return line + offset;
}

// Welford's update, which keeps its precision over months.
void DriftLoop::fit(double lag, double elapsed) {
  const double kept = 1 - std::min(elapsed / kFadeSeconds, 1 / kFadeLags);
  weight_ = weight_ * kept + 1;
  const double distance = time_ - mean_time_;
  mean_time_ += distance / weight_;
  mean_lag_ += (lag - mean_lag_) / weight_;
  squares_ = squares_ * kept + distance * (time_ - mean_time_);
  products_ = products_ * kept + distance * (lag - mean_lag_);
}

void DriftLoop::unlock() {
  is_locked_ = false;
  unlocked_at_ = time_;
}

void DriftLoop::acquire(double elapsed) {
  constexpr double kPullSeconds = 4;
  constexpr double kLeastSeconds = 5;
  constexpr double kMostSeconds = 50;
  constexpr double kLockError = 1e-3;
  constexpr double kLockDrift = 5e-6;
  constexpr double kLeastJitter = 5e-4;  // Even exact lags take some time to outweigh the guess.
  const double age = time_ - unlocked_at_;
  const bool knows_drift =
      std::max(variance_, kLeastJitter * kLeastJitter) / squares_ < kLockDrift * kLockDrift;
  is_locked_ = std::abs(error()) < kLockError && age >= (knows_drift ? kLeastSeconds : kMostSeconds);
  trim_ = aim_ = drift() + (is_locked_ ? 0 : error() / std::max(kPullSeconds, 4 * elapsed));
  excess_ = 0;
}

void DriftLoop::hold(double elapsed) {
  constexpr double kReturnSeconds = 1200;
  // Per second. Within a second, this keeps a tone of 1 kHz to a sine by 104 dB.
  constexpr double kSlew = 25e-9;
  const double now = error();
  if (std::abs(now) > kIdleError) {
    excess_ = now;
    aim_ = drift() + now / kReturnSeconds;
  } else if (now * excess_ < 0) {
    excess_ = 0;
    aim_ = drift();
  }
  const double growth = now > 0 ? drift() - trim_ : trim_ - drift();
  const double room = std::max(kStopError - std::abs(now), kUnlockError - kStopError);
  const double most = elapsed * std::max(kSlew, growth > 0 ? growth * growth / (2 * room) : 0);
  trim_ += std::clamp(aim_ - trim_, -most, most);
}

}  // namespace sig
