#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <tuple>

#include "kernels/base/bytes.h"
#include "kernels/base/format.h"
#include "kernels/times/clock.h"
#include "kernels/times/time_list.h"

namespace sig {

// The times to resample to: one of the first three.
struct Target {
  std::optional<Rational> rate;                // In Hz.
  std::optional<Rational> ratio;               // Rows out for each row in.
  std::shared_ptr<const TimeList> times = {};  // In the input's ticks.
  bool counts_from_first = false;
  std::optional<Rational> start =
      {};  // Only the rows from `start` up to `end` are wanted. Both are in ticks.
  std::optional<Rational> end = {};
  std::optional<Rational> zero = {};  // The knot that steps are counted from, in place of either rule.
};

// The times of the output rows, and where they fall among the input's knots: its stamps, or its row numbers.
// An output row's number is its offset from the output's origin, or its place among the listed times.
class OutputTimes {
 public:
  // Throws Error if the input's timing does not suit the target.
  OutputTimes(const Format& input, Target target);

  // Sets the output's timing, rate and origin.
  void describe(Format& output) const;

  // A signal starts at `knot`, and with `lead` its output may start a row earlier. Returns whether the origin
  // moved, which it does only to keep numbers positive.
  bool start(int64_t knot, bool lead);

  // The first row at or after `knot`, and the first after it.
  [[nodiscard]] int64_t first_from(Int128 knot) const;
  [[nodiscard]] int64_t first_after(Int128 knot) const;
  // The part of rows `first` to `end` that is wanted. It is empty if its first is not below its end.
  [[nodiscard]] std::pair<int64_t, int64_t> wanted(int64_t first, int64_t end) const {
    return {std::max({first, first_wanted_, listed() != nullptr ? listed()->first() : 0}),
            std::min(end, end_wanted_)};
  }
  [[nodiscard]] int64_t count_wanted(int64_t first, int64_t end) const {
    std::tie(first, end) = wanted(first, end);
    return first < end ? end - first : 0;
  }
  [[nodiscard]] Position<int64_t> position(int64_t row) const;
  // Those of the listed rows from `first` on.
  void list_positions(int64_t first, std::span<Position<int64_t>> positions) const;

  // The listed times. Where there are none, the rows follow a progression.
  [[nodiscard]] const TimeList* listed() const { return target_.times.get(); }
  // Whether all rows up to `knot` are known, as they always are but in a list that is open.
  [[nodiscard]] bool is_known_to(Int128 knot) const;
  // Whether no row from this one on is wanted.
  [[nodiscard]] bool is_over_at(int64_t row) const;
  [[nodiscard]] Bytes times(int64_t first, int64_t count) const;
  [[nodiscard]] Progression progression(int64_t row) const {
    return listed() == nullptr ? clock_.from(row) : Progression{};
  }

  // Knot units between output rows, unless they are listed.
  [[nodiscard]] const Rational& step() const { return step_; }
  [[nodiscard]] double mean_step() const;
  // The knot that steps are counted from, and that of output row 0.
  [[nodiscard]] const Rational& zero() const { return zero_; }
  [[nodiscard]] const Rational& first_knot() const { return start_; }
  // Seconds in a knot unit; none for rows without times.
  [[nodiscard]] const std::optional<Rational>& knot_seconds() const { return knot_seconds_; }

 private:
  [[nodiscard]] int64_t first_at_time(const Rational& ticks) const;

  Target target_;
  bool is_stamped_;
  bool rounds_ = false;
  std::optional<Rational> knot_seconds_;
  Rational knot_ticks_ = 1;
  Rational knot_origin_;  // The time of knot 0, in whole ticks.
  Rational step_;
  Rational zero_;   // Output times are this knot plus multiples of the step.
  Rational start_;  // The knot of output row 0.
  int64_t origin_ = 0;
  bool has_started_ = false;
  Clock clock_;
  int64_t first_wanted_ = 0;
  int64_t end_wanted_ = INT64_MAX;
};

}  // namespace sig
