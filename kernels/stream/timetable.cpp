#include "kernels/stream/timetable.h"

#include <algorithm>

#include "kernels/base/error.h"

namespace sig {

Timetable::Timetable(const Format& input, Target target)
    : target_(std::move(target)), is_stamped_(input.timing == Timing::stamped) {
  if (is_stamped_) knot_seconds_ = input.tick();
  if (input.timing == Timing::regular) {
    knot_seconds_ = 1 / input.rate;
    knot_ticks_ = input.step();
    knot_origin_ = input.origin;
  }
  if (target_.ratio && is_stamped_) {
    throw Error("--ratio is for rows without stamps; give --rate, or --input-rate to ignore the stamps");
  }
  if (!knot_seconds_ && (!target_.ratio || target_.start || target_.end)) {
    throw Error(
        "the rows have no times; give their rate with --input-rate, or a table's time column with --time{}",
        target_.ratio ? "" : ", or resample by --ratio");
  }
  if (target_.ratio) {
    step_ = 1 / *target_.ratio;
    target_.counts_from_first = true;
  } else if (target_.rate) {
    step_ = 1 / (*target_.rate * input.tick() * knot_ticks_);
  } else {
    step_ =
        Rational(Int128{listed().back()} - listed().front(), std::max<int64_t>(std::ssize(listed()) - 1, 1)) /
        knot_ticks_;
  }
  // Stamps are whole ticks, and so are the output's times, unless several would then share a tick.
  rounds_ = is_stamped_ && step_ >= 1;
  zero_ = target_.zero.value_or((-input.utc_offset / input.tick() - knot_origin_) / knot_ticks_);
}

void Timetable::describe(Format& output) const {
  if (!knot_seconds_) return;
  output.timing = listed().empty() ? Timing::regular : Timing::stamped;
  output.rate = listed().empty() ? 1 / (step_ * *knot_seconds_) : 0;
  output.origin = origin_;
}

bool Timetable::start(int64_t knot, bool lead) {
  const int margin = lead ? 1 : 0;
  if (has_started_ && first_from(knot) >= margin) return false;
  if (target_.counts_from_first && !has_started_) zero_ = knot;
  has_started_ = true;
  if (listed().empty()) {
    const Int128 first = ((knot - (rounds_ ? Rational(1, 2) : 0) - zero_) / step_).ceil() - margin;
    // The origin is the last output time up to the first row's that is a whole number of ticks from zero.
    const Int128 period = knot_seconds_ ? (step_ * knot_ticks_).den() : 1;
    start_ = zero_ + Rational(first, period).floor() * (step_ * period);
    origin_ = knot_seconds_ ? to_int64((knot_origin_ + start_ * knot_ticks_).round()) : 0;
    clock_ = Clock(start_, step_, rounds_);
  }
  if (target_.start) first_wanted_ = first_at_time(*target_.start);
  if (target_.end) end_wanted_ = first_at_time(*target_.end);
  return true;
}

int64_t Timetable::first_listed_from(Int128 ticks) const {
  return std::ranges::partition_point(listed(), [&](int64_t time) { return time < ticks; }) -
         listed().begin();
}

int64_t Timetable::first_at_time(const Rational& ticks) const {
  if (!listed().empty()) return first_listed_from(ticks.ceil());
  // A bound is compared with the times as they are written, which is rounded to the tick.
  const Rational least = step_ * knot_ticks_ >= 1 ? ticks.ceil() - Rational(1, 2) : ticks;
  const Int128 row = (((least - knot_origin_) / knot_ticks_ - start_) / step_).ceil();
  return static_cast<int64_t>(std::clamp<Int128>(row, 0, INT64_MAX));
}

int64_t Timetable::first_from(Int128 knot) const {
  return listed().empty() ? clock_.first_from(knot)
                          : first_listed_from((knot_origin_ + knot * knot_ticks_).ceil());
}

int64_t Timetable::first_after(Int128 knot) const {
  return listed().empty() ? clock_.first_after(knot)
                          : first_listed_from((knot_origin_ + knot * knot_ticks_).floor() + 1);
}

Position<int64_t> Timetable::position(int64_t row) const {
  if (listed().empty()) return clock_.from(row).position();
  if (row >= std::ssize(listed())) return {INT64_MAX};
  if (is_stamped_) return {listed()[row]};
  const Rational knot = (listed()[row] - knot_origin_) / knot_ticks_;
  return {to_int64(knot.floor()), (knot - knot.floor()).to_double()};
}

Bytes Timetable::times(int64_t first, int64_t count) const {
  return listed().empty() ? Bytes{} : target_.times.slice(first * sizeof(int64_t), count * sizeof(int64_t));
}

}  // namespace sig
