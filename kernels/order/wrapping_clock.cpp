#include "kernels/order/wrapping_clock.h"

#include <algorithm>
#include <utility>

#include "kernels/base/quantity.h"
#include "kernels/cpu/scan.h"

namespace sig {

WrappingClock::WrappingClock(const TimeAxis& time)
    : unit_(static_cast<int64_t>(std::clamp<Int128>(
          (parse_duration("1" + time.unit, "time-unit") / time.tick()).floor(), 1, 1'000'000'000))) {}

int64_t WrappingClock::follow(int64_t time) {
  if (!first_) first_ = last_ = time;
  const int64_t last = std::exchange(last_, time);
  const Int128 step = Int128{time} - last;
  if (step >= 0 && (added_ == 0 || 2 * step <= period_)) {
    if (step > 0)
      steps_[step_count_++ % steps_.size()] = static_cast<int64_t>(std::min<Int128>(step, INT64_MAX));
    return added_;
  }
  const Int128 usual = std::ranges::max(steps_);
  // A row from just before the wrap came late.
  if (step > 0 && step < period_ && period_ - step <= 4 * usual) added_ -= period_;
  for (const int64_t period : {unit_ << 16, unit_ << 32}) {
    // A return to the very first stamp is more likely a restart.
    const Int128 longest =
        usual == 0 ? period / 16 : std::min<Int128>(time == first_ ? usual : 3 * usual, period / 4);
    if (step >= 0 || last >= period || step + period <= 0 || step + period > longest) continue;
    period_ = period;
    added_ = to_int64(Int128{added_} + period);
  }
  return added_;
}

void WrappingClock::unwrap(Rows& rows) {
  const Bytes given = rows.times;
  // Before the first wrap, only the last steps of rising stamps matter.
  const auto times = given.as<const int64_t>();
  const int64_t kept = std::ssize(steps_) + 1;
  const bool is_rising =
      added_ == 0 && first_ && rows.count > kept && times.front() >= last_ && step_range(times).least > 0;
  if (is_rising) last_ = times[rows.count - kept];
  for (int64_t row = is_rising ? rows.count - kept : 0; row < rows.count; ++row) {
    const int64_t time = given.as<const int64_t>()[row];
    const int64_t added = follow(time);
    if (added == 0) continue;
    if (rows.times.data == given.data) {
      rows.given_times = given;
      rows.times = allocate_bytes(given.size);
      std::copy_n(given.data, given.size, rows.times.data);
    }
    rows.times.as<int64_t>()[row] = to_int64(Int128{time} + added);
  }
}

}  // namespace sig
