#pragma once

#include <optional>

#include "kernels/base/format.h"
#include "kernels/plan/clock.h"

namespace sig {

// The rate to resample to.
struct Target {
  std::optional<Rational> rate;   // In Hz.
  std::optional<Rational> ratio;  // Or rows out for each row in.
  bool counts_from_first = false;
};

// The times of the output rows, and where they fall among the input's knots: its stamps, or its row numbers.
// An output row's number is its offset from the output's origin.
class Timetable {
 public:
  // Throws Error if the input's timing does not suit the target.
  Timetable(const Format& input, const Target& target);

  // Sets the output's timing, rate and origin.
  void describe(Format& output) const;

  // A signal starts at `knot`. Returns whether the origin moved, which it does only to keep numbers positive.
  bool start(int64_t knot);

  [[nodiscard]] const Clock& clock() const { return clock_; }
  // Knot units between output rows.
  [[nodiscard]] const Rational& step() const { return step_; }
  // Seconds in a knot unit; none for rows without times.
  [[nodiscard]] const std::optional<Rational>& knot_seconds() const { return knot_seconds_; }

 private:
  bool is_stamped_;
  bool counts_from_first_;
  std::optional<Rational> knot_seconds_;
  Rational knot_ticks_ = 1;
  Rational knot_origin_;  // The time of knot 0, in ticks.
  Rational step_;
  Rational zero_;  // Output times are this knot plus multiples of the step.
  int64_t origin_ = 0;
  bool has_started_ = false;
  Clock clock_;
};

}  // namespace sig
