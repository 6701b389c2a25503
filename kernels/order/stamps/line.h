#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/order/stamps/verdict.h"

namespace sig {

// A least-squares line of time against row number, with exponential forgetting. Row 0 is the next row to be
// fitted. Times are relative to a nearby whole tick, so that epoch timestamps lose no precision.
class Line {
 public:
  // As if fitted to the next `rows` rows, the first of them at `stamp` + `offset`.
  Line(int64_t stamp, double offset, double step, double rows)
      : anchor_(stamp), step_(step), weight_(rows), age_(-rows / 2), spread_(rows * rows * rows / 12) {
    move(offset);
  }

  [[nodiscard]] double step() const { return step_; }
  [[nodiscard]] int64_t time(double row) const { return plus(anchor_, std::round(offset_ + row * step_)); }
  // The stamp minus the line's time at `row`, in ticks.
  [[nodiscard]] double delay(int64_t stamp, double row) const {
    return ticks_between(anchor_, stamp) - offset_ - row * step_;
  }
  // The variance of time(row), relative to the variance of one stamp.
  [[nodiscard]] double doubt(double row) const { return 1 / weight_ + (age_ + row) * (age_ + row) / spread_; }

  // Adds a row with this delay, and advances one row. Earlier rows lose weight by 1/e every `memory` rows.
  void fit(double delay, double memory) {
    const double kept = 1 - 1 / memory;
    weight_ = kept * weight_ + 1;
    const double lever = age_ * (1 - 1 / weight_);
    spread_ = kept * spread_ + lever * age_;
    const double turn = std::clamp(lever * delay / spread_, -step_ / 2, step_ / 2);
    step_ += turn;
    age_ = lever + 1;
    move(delay / weight_ + lever * turn + step_);
  }
  void skip(double rows) {
    age_ += rows;
    move(rows * step_);
  }

  // Shifts the line so that `stamp` at `row` has that delay.
  void place(int64_t stamp, double row, double delay) {
    anchor_ = stamp;
    offset_ = 0;
    move(-delay - row * step_);
  }
  // Keeps the slope, but lowers the weight of the intercept to that of at most `rows` rows.
  void loosen(double rows) {
    weight_ = std::min(weight_, rows);
    age_ = 0;
  }
  // Takes the slope of `other`, pivoting about this line's weighted centre.
  void take_rate(const Line& other) {
    move(age_ * (other.step_ - step_));
    step_ = other.step_;
    spread_ = other.spread_;
  }

  // Returns time + ticks, saturated to int64.
  static int64_t plus(int64_t time, double ticks) {
    const auto whole = static_cast<int64_t>(std::clamp(ticks, -9e18, 9e18));
    int64_t sum = 0;
    if (__builtin_add_overflow(time, whole, &sum)) return whole < 0 ? INT64_MIN : INT64_MAX;
    return sum;
  }

 private:
  void move(double ticks) {
    const double whole = std::floor(offset_ + ticks);
    offset_ = offset_ + ticks - whole;
    anchor_ = plus(anchor_, whole);
  }

  int64_t anchor_;
  double offset_ = 0;
  double step_;
  double weight_;
  double age_;     // Rows since the weighted mean row.
  double spread_;  // The weighted sum of squared distances from that mean row.
};

}  // namespace sig
