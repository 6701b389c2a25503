#include "kernels/stream/timetable.h"

#include "kernels/base/error.h"

namespace sig {

Timetable::Timetable(const Format& input, const Target& target)
    : is_stamped_(input.timing == Timing::stamped),
      counts_from_first_(target.counts_from_first || !target.rate) {
  if (is_stamped_) knot_seconds_ = input.tick();
  if (input.timing == Timing::regular) {
    knot_seconds_ = 1 / input.rate;
    knot_ticks_ = input.step();
    knot_origin_ = input.origin;
  }
  if (!target.rate && is_stamped_) {
    throw Error("--ratio is for rows without stamps; give --rate, or --input-rate to ignore the stamps");
  }
  if (target.rate && !knot_seconds_) {
    throw Error(
        "the rows have no times; give their rate with --input-rate, a table's time column with --time, or "
        "resample by --ratio");
  }
  step_ = target.rate && knot_seconds_ ? 1 / (*target.rate * *knot_seconds_) : 1 / target.ratio.value_or(1);
  zero_ = (-input.utc_offset / input.tick() - knot_origin_) / knot_ticks_;
}

void Timetable::describe(Format& output) const {
  if (!knot_seconds_) return;
  output.timing = Timing::regular;
  output.rate = 1 / (step_ * *knot_seconds_);
  output.origin = origin_;
}

bool Timetable::start(int64_t knot) {
  if (has_started_ && clock_.first_from(knot) >= 0) return false;
  if (counts_from_first_ && !has_started_) zero_ = knot;
  has_started_ = true;
  // Stamps are whole ticks, and so are the output's times, unless several would then share a tick.
  const bool rounds = is_stamped_ && step_ >= 1;
  const Int128 first = ((knot - (rounds ? Rational(1, 2) : 0) - zero_) / step_).ceil();
  // The origin is the last output time before the first row's that is a whole number of ticks from zero.
  const Int128 period = knot_seconds_ ? (step_ * knot_ticks_).den() : 1;
  const Rational start = zero_ + Rational(first, period).floor() * (step_ * period);
  origin_ = knot_seconds_ ? to_int64((knot_origin_ + start * knot_ticks_).round()) : 0;
  clock_ = Clock(start, step_, rounds);
  return true;
}

}  // namespace sig
