#include "kernels/times/uniform_times.h"

#include <fmt/format.h>

#include <utility>
#include "kernels/base/quantity.h"

namespace sig {

UniformTimes::UniformTimes(const Schema& input, const Target& target)
    : OutputTimes(input, target),
      step_(1 / (target.ratio ? *target.ratio : target.rate.value_or(0) * input.time.tick() * knots().ticks)),
      // For stamped input, output times are rounded to whole ticks, unless the step is less than a tick.
      rounds_(knots().is_stamped && step_ >= 1),
      awaits_zero_(target.counts_from_first || (target.ratio && !target.zero)),
      zero_(target.zero.value_or(
          knots().knot_at(target.origin.value_or(-input.time.utc_offset / input.time.tick())))) {}

Rational UniformTimes::rate() const {
  const auto& seconds = knots().seconds;
  return seconds ? 1 / (step_ * *seconds) : 0;
}

void UniformTimes::set_timing(Schema& output) const {
  if (!knots().seconds) return;
  output.time.timing = Timing::regular;
  output.time.rate = rate();
  output.time.origin = origin_;
}

std::string UniformTimes::describe() const { return describe_rate(rate().to_double()); }

void UniformTimes::renumber(int64_t knot, int margin) {
  if (std::exchange(awaits_zero_, false)) zero_ = knot;
  const Int128 first = ((knot - (rounds_ ? Rational(1, 2) : 0) - zero_) / step_).ceil() - margin;
  // The origin must be a whole number of ticks from zero_, which holds for every `period`-th output time.
  const Int128 period = knots().seconds ? (step_ * knots().ticks).den() : 1;
  first_knot_ = zero_ + Rational(first, period).floor() * (step_ * period);
  origin_ = knots().seconds ? to_int64(knots().time_at(first_knot_).round()) : 0;
  clock_ = Clock(first_knot_, step_, rounds_);
}

int64_t UniformTimes::first_at_time(const Rational& ticks) const {
  // Compares the bound with the output times as they are written, that is, rounded to whole ticks.
  const Rational least = step_ * knots().ticks >= 1 ? ticks.ceil() - Rational(1, 2) : ticks;
  const Int128 row = ((knots().knot_at(least) - first_knot_) / step_).ceil();
  return static_cast<int64_t>(std::clamp<Int128>(row, 0, INT64_MAX));
}

}  // namespace sig
