#include "kernels/times/output_times.h"

#include <algorithm>

#include "kernels/base/error.h"

namespace sig {

OutputTimes::OutputTimes(const Format& input, Target target)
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
  }
  // Stamps are whole ticks, and so are the output's times, unless several would then share a tick.
  rounds_ = is_stamped_ && step_ >= 1;
  zero_ = target_.zero.value_or((-input.utc_offset / input.tick() - knot_origin_) / knot_ticks_);
}

void OutputTimes::describe(Format& output) const {
  if (!knot_seconds_) return;
  output.timing = listed() == nullptr ? Timing::regular : Timing::stamped;
  output.rate = listed() == nullptr ? 1 / (step_ * *knot_seconds_) : 0;
  output.origin = origin_;
}

bool OutputTimes::start(int64_t knot, bool lead) {
  const int margin = lead ? 1 : 0;
  if (has_started_ && first_from(knot) >= margin) return false;
  if (target_.counts_from_first && !has_started_) zero_ = knot;
  has_started_ = true;
  if (listed() == nullptr) {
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

bool OutputTimes::is_known_to(Int128 knot) const {
  return listed() == nullptr || !listed()->is_open() ||
         knot_origin_ + knot * knot_ticks_ <= listed()->horizon();
}

bool OutputTimes::is_over_at(int64_t row) const {
  return row >= end_wanted_ || (listed() != nullptr && !listed()->is_open() && row >= listed()->end());
}

double OutputTimes::mean_step() const {
  return listed() != nullptr ? listed()->mean_step() / knot_ticks_.to_double() : step_.to_double();
}

int64_t OutputTimes::first_at_time(const Rational& ticks) const {
  if (listed() != nullptr) return listed()->first_from(ticks.ceil());
  // A bound is compared with the times as they are written, which is rounded to the tick.
  const Rational least = step_ * knot_ticks_ >= 1 ? ticks.ceil() - Rational(1, 2) : ticks;
  const Int128 row = (((least - knot_origin_) / knot_ticks_ - start_) / step_).ceil();
  return static_cast<int64_t>(std::clamp<Int128>(row, 0, INT64_MAX));
}

int64_t OutputTimes::first_from(Int128 knot) const {
  return listed() == nullptr ? clock_.first_from(knot)
                             : listed()->first_from((knot_origin_ + knot * knot_ticks_).ceil());
}

int64_t OutputTimes::first_after(Int128 knot) const {
  return listed() == nullptr ? clock_.first_after(knot)
                             : listed()->first_from((knot_origin_ + knot * knot_ticks_).floor() + 1);
}

Position<int64_t> OutputTimes::position(int64_t row) const {
  if (listed() == nullptr) return clock_.from(row).position();
  const int64_t time = listed()->at(row);
  if (is_stamped_ || time == INT64_MAX) return {time};
  // Fractions in lowest terms would take most of the time of a row.
  if (const Int128 ticks = knot_ticks_.num(); knot_ticks_.den() < INT64_MAX / 4) {
    const Int128 scaled = (time - knot_origin_.num()) * knot_ticks_.den();
    const Int128 whole = floor_divide(scaled, ticks);
    return {to_int64(whole), static_cast<double>(scaled - whole * ticks) / static_cast<double>(ticks)};
  }
  const Rational knot = (time - knot_origin_) / knot_ticks_;
  return {to_int64(knot.floor()), (knot - knot.floor()).to_double()};
}

void OutputTimes::list_positions(int64_t first, std::span<Position<int64_t>> positions) const {
  const int64_t end = first + std::ssize(positions);
  if (is_stamped_ && first >= listed()->first() && end <= listed()->end()) {
    std::ranges::transform(times(first, end - first).as<const int64_t>(), positions.begin(),
                           [](int64_t time) { return Position<int64_t>{time}; });
    return;
  }
  for (int64_t row = first; row < end; ++row) positions[row - first] = position(row);
}

Bytes OutputTimes::times(int64_t first, int64_t count) const {
  return listed() == nullptr ? Bytes{} : listed()->slice(first, count);
}

}  // namespace sig
