#include "kernels/times/output_times.h"

#include "kernels/base/error.h"
#include "kernels/times/calendar_times.h"
#include "kernels/times/listed_times.h"
#include "kernels/times/uniform_times.h"

namespace sig {

KnotAxis::KnotAxis(const Schema& input) : is_stamped(input.time.timing == Timing::stamped) {
  if (is_stamped) seconds = input.time.tick();
  if (input.time.timing == Timing::regular) {
    seconds = 1 / input.time.rate;
    ticks = input.time.step();
    origin = input.time.origin;
  }
}

bool OutputTimes::start(int64_t knot, bool lead) {
  const int margin = lead ? 1 : 0;
  if (has_started_ && first_from(knot) >= margin) return false;
  has_started_ = true;
  renumber(whole_start_.value_or(knot), margin);
  if (start_time_) first_wanted_ = first_at_time(*start_time_);
  if (end_time_) end_wanted_ = first_at_time(*end_time_);
  return true;
}

void OutputTimes::list_positions(int64_t first, std::span<Position<int64_t>> positions) const {
  for (Position<int64_t>& each : positions) each = position(first++);
}

std::unique_ptr<OutputTimes> make_output_times(const Schema& input, const Target& target) {
  if (target.ratio && input.time.timing == Timing::stamped) {
    throw Error("`ratio` is for rows without stamps; give `rate`, or `input-rate` to ignore the stamps");
  }
  if (input.time.timing == Timing::none && (!target.ratio || target.start || target.end)) {
    throw Error(
        "the rows have no times; give their rate with `input-rate`, or a table's time column with `time`{}",
        target.ratio ? Message() : Message(", or resample by `ratio`"));
  }
  if (target.times) return std::make_unique<ListedTimes>(input, target);
  if (target.calendar) return std::make_unique<CalendarTimes>(input, target);
  return std::make_unique<UniformTimes>(input, target);
}

}  // namespace sig
