#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/order/stamps/verdict.h"

namespace sig {

// Time against row number, by least squares with fading weights. Rows are counted from the next one to be
// fitted, and times from a whole tick near it, so that epoch stamps lose no digit.
class Line {
 public:
  // As if fitted to the next `rows` rows, the first of them at `stamp` + `offset`.
  Line(int64_t stamp, double offset, double step, double rows)
      : anchor_(stamp), step_(step), weight_(rows), age_(-rows / 2), spread_(rows * rows * rows / 12) {
    move(offset);
  }

  [[nodiscard]] double step() const { return step_; }
  [[nodiscard]] int64_t time(double row) const { return plus(anchor_, std::round(offset_ + row * step_)); }
  // How long after the line the stamp is.
  [[nodiscard]] double delay(int64_t stamp, double row) const {
    return ticks_between(anchor_, stamp) - offset_ - row * step_;
  }
  // The variance of time(row), in units of one stamp's.
  [[nodiscard]] double doubt(double row) const { return 1 / weight_ + (age_ + row) * (age_ + row) / spread_; }

  // Both go on to the next row. The weight of earlier rows falls by 1/e in `memory` rows.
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
  // Keeps the rate, but trusts the position no more than if `rows` rows had given it.
  void loosen(double rows) {
    weight_ = std::min(weight_, rows);
    age_ = 0;
  }
  // Turns the line about its centre.
  void take_rate(const Line& other) {
    move(age_ * (other.step_ - step_));
    step_ = other.step_;
    spread_ = other.spread_;
  }

  // Saturates.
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
  double spread_;  // The weighted sum of squared distances from it.
};

}  // namespace sig
