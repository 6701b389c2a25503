#pragma once

#include <cstdint>

namespace sig {

// Finds the trim that keeps a stream of regular rows to its PTS. All times are in seconds. A row's *time* is
// its distance from the signal's first row at the stated rate, and its *lag* is how much more the PTS has
// grown. With a trim of 0.001, a second of rows is stretched to 1.001 s.
//
// A least-squares line through the recent lags gives the drift, and the error of the stretched rows. Jitter
// that reached the trim would modulate the signal, so the loop tracks the line closely only at first. Then it
// locks: the trim stays constant while the error is small, and otherwise moves very slowly.
class DriftLoop {
 public:
  static constexpr double kMostTrim = 0.005;

  // `step` is the time between two rows.
  explicit DriftLoop(double step) : step_(step) {}

  // Starts a signal at time 0 and lag 0. What is known of the drift is kept.
  void restart();
  // Whether this lag is within the jitter of the line. If not, the PTS is late or wrong, or has jumped.
  [[nodiscard]] bool expects(double time, double lag) const;
  // Sets the trim from `time` on. Times must rise.
  void observe(double time, double lag);

  // Counts a lag that was not expected, but was no jump either, towards the jitter.
  void note_outlier() { note_offset(tolerance()); }

  [[nodiscard]] double trim() const { return trim_; }
  [[nodiscard]] double drift() const { return products_ / squares_; }
  // Whether the error has grown too large to trim away, as it does if the stated rate is wrong.
  [[nodiscard]] bool is_lost() const;

 private:
  // The weight of a guess at the drift that is good to 0.1%, beside lags that are good to 2 ms.
  static constexpr double kGuessWeight = 4;

  [[nodiscard]] double line_at(double time) const { return mean_lag_ + drift() * (time - mean_time_); }
  [[nodiscard]] double error() const { return line_at(time_) - stretch_; }
  [[nodiscard]] double tolerance() const;
  // Returns `lag`, or for an outlier a lag that is nearer to the line.
  double screen(double lag, double elapsed);
  void note_offset(double offset);
  void fit(double lag, double elapsed);
  void unlock();
  void acquire(double elapsed);
  void hold(double elapsed);

  double step_;
  double time_ = 0;     // Of the last lag.
  double stretch_ = 0;  // What the trims have added up to then.
  double trim_ = 0;

  // The line. Old lags fade from these sums.
  double weight_ = 0;
  double mean_time_ = 0;
  double mean_lag_ = 0;
  double squares_ = kGuessWeight;
  double products_ = 0;

  // Of the lags around the line.
  int64_t count_ = 1;
  double variance_ = 2e-3 * 2e-3;
  double recent_offset_ = 0;

  bool is_locked_ = false;
  double unlocked_at_ = 0;
  double aim_ = 0;     // The trim that a locked loop moves to.
  double excess_ = 0;  // An error that it is taking back, or 0.
};

}  // namespace sig
