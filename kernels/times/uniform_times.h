#pragma once

#include "kernels/times/clock.h"
#include "kernels/times/output_times.h"

namespace sig {

// Evenly spaced output times, from a rate or a ratio. A row's number is its offset from the output's origin.
class UniformTimes final : public OutputTimes {
 public:
  UniformTimes(const Schema& input, const Target& target);

  [[nodiscard]] const UniformTimes* uniform() const override { return this; }
  void set_timing(Schema& output) const override;
  [[nodiscard]] std::string describe() const override;
  [[nodiscard]] int64_t first_from(Int128 knot) const override { return clock_.first_from(knot); }
  [[nodiscard]] int64_t first_after(Int128 knot) const override { return clock_.first_after(knot); }
  [[nodiscard]] Position<int64_t> position(int64_t row) const override { return progression(row).position(); }
  [[nodiscard]] double mean_step() const override { return step_.to_double(); }

  [[nodiscard]] Progression progression(int64_t row) const { return clock_.from(row); }
  // Output times are the knots zero() + n·step(), for whole n. Row 0 is at first_knot().
  [[nodiscard]] const Rational& step() const { return step_; }
  [[nodiscard]] const Rational& zero() const { return zero_; }
  [[nodiscard]] const Rational& first_knot() const { return first_knot_; }

 private:
  void renumber(int64_t knot, int margin) override;
  [[nodiscard]] int64_t first_at_time(const Rational& ticks) const override;
  // In Hz; 0 for rows without times.
  [[nodiscard]] Rational rate() const;

  Rational step_;
  bool rounds_;       // Whether positions are rounded to whole ticks.
  bool awaits_zero_;  // Whether the next signal's first knot becomes zero_.
  Rational zero_;
  Rational first_knot_;
  int64_t origin_ = 0;  // The time of row 0, in ticks.
  Clock clock_;
};

}  // namespace sig
