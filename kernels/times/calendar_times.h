#pragma once

#include "kernels/times/calendar.h"
#include "kernels/times/output_times.h"

namespace sig {

// Output times at the starts of calendar steps, whose lengths differ. The output is stamped.
class CalendarTimes final : public OutputTimes {
 public:
  CalendarTimes(const Schema& input, const Target& target);

  [[nodiscard]] Calendar* calendar() const override { return calendar_.get(); }
  void set_timing(Schema& output) const override;
  [[nodiscard]] std::string describe() const override { return calendar_->describe(); }

  [[nodiscard]] int64_t first_from(Int128 knot) const override {
    return first_at_time(knots().time_at(knot));
  }
  [[nodiscard]] int64_t first_after(Int128 knot) const override;
  [[nodiscard]] Position<int64_t> position(int64_t row) const override;
  [[nodiscard]] Bytes stamps(int64_t first, int64_t count) const override;
  [[nodiscard]] double mean_step() const override;

 private:
  void renumber(int64_t knot, int margin) override;
  [[nodiscard]] int64_t first_at_time(const Rational& ticks) const override;
  [[nodiscard]] int64_t stamp(int64_t row) const;

  std::shared_ptr<Calendar> calendar_;
  Rational tick_;
  bool awaits_anchor_;
  bool renumbers_;
  int64_t first_index_ = -(int64_t{1} << 32);  // The calendar's index of row 0. At first, no row is negative.
};

}  // namespace sig
