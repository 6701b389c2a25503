#include "kernels/times/calendar_times.h"

#include <utility>

namespace sig {

CalendarTimes::CalendarTimes(const Schema& input, const Target& target)
    : OutputTimes(input, target),
      calendar_(target.calendar),
      tick_(input.time.tick()),
      awaits_anchor_(target.counts_from_first),
      renumbers_(!target.zero) {}

void CalendarTimes::set_timing(Schema& output) const {
  output.time.timing = Timing::stamped;
  output.time.rate = 0;
  output.time.origin = 0;
  output.time.is_calendar = true;
}

int64_t CalendarTimes::stamp(int64_t row) const {
  return to_int64((calendar_->start_of(row + first_index_) / tick_).ceil());
}

int64_t CalendarTimes::first_at_time(const Rational& ticks) const {
  return calendar_->index_at((ticks.ceil() - 1) * tick_) + 1 - first_index_;
}

int64_t CalendarTimes::first_after(Int128 knot) const {
  return first_at_time(knots().time_at(knot).floor() + 1);
}

Position<int64_t> CalendarTimes::position(int64_t row) const {
  const Rational knot = knots().knot_at(stamp(row));
  return {to_int64(knot.floor()), (knot - knot.floor()).to_double()};
}

Bytes CalendarTimes::stamps(int64_t first, int64_t count) const {
  Bytes times = allocate_bytes(count * sizeof(int64_t));
  for (int64_t& time : times.as<int64_t>()) time = stamp(first++);
  return times;
}

double CalendarTimes::mean_step() const {
  return (calendar_->mean_seconds() / (tick_ * knots().ticks)).to_double();
}

void CalendarTimes::renumber(int64_t knot, int margin) {
  if (std::exchange(awaits_anchor_, false)) calendar_->anchor_at(knots().time_at(knot) * tick_);
  if (renumbers_) first_index_ += first_from(knot) - margin;
}

}  // namespace sig
