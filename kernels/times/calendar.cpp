#include "kernels/times/calendar.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include <utility>
#include "kernels/base/error.h"

namespace sig {
namespace {

constexpr int64_t kDaySeconds = 86'400;
constexpr int64_t kMonthSeconds = std::chrono::seconds(std::chrono::months(1)).count();

// A day that the later month lacks becomes its last.
int64_t add_months(int64_t local, int64_t count) {
  namespace chrono = std::chrono;
  const auto day = static_cast<int64_t>(floor_divide(local, kDaySeconds));
  const chrono::year_month_day moved =
      chrono::year_month_day(chrono::sys_days(chrono::days(day))) + chrono::months(count);
  const chrono::sys_days kept =
      moved.ok() ? chrono::sys_days(moved) : chrono::sys_days(moved.year() / moved.month() / chrono::last);
  return local + (kept.time_since_epoch().count() - day) * kDaySeconds;
}

}  // namespace

Calendar::Calendar(Step step, Zone zone, int utc_offset)
    : step_(step),
      zone_(std::move(zone)),
      utc_offset_(utc_offset),
      anchor_(step.days > 0 && step.days % 7 == 0 ? kFirstMonday : 0) {}

void Calendar::anchor_at(const Rational& time) {
  const int64_t second = to_int64(time.floor());
  anchor_ = second + offset_at(second);
  fraction_ = time - second;
}

void Calendar::learn(const Rows& rows, const Rational& tick) {
  const auto offsets = rows.utc_offsets.as<const int32_t>();
  const auto second_of = [&](int64_t stamp) { return to_int64((stamp * tick).floor()); };
  for (int64_t row = 0; row < std::ssize(offsets) && !zone_; ++row) {
    const std::pair<int64_t, int> now(rows.knot(row), offsets[row]);
    if (!last_) offsets_.emplace(second_of(now.first), now.second);
    const auto [last_stamp, last_offset] = std::exchange(last_, now).value_or(now);
    if (now.second != last_offset)
      note_offset(second_of(now.first), now.second, second_of(last_stamp), last_offset);
  }
}

// The offset changed somewhere between two rows. The moment is chosen so that each falls on its own date.
void Calendar::note_offset(int64_t time, int offset, int64_t last_time, int last_offset) {
  // Changes that are closer together come from late rows, or from mixed zones.
  constexpr int64_t kLeastSeconds = kDaySeconds / 2;
  if (time <= last_time || true_offset_at(time) == offset ||
      (offsets_.size() > 1 && time < offsets_.rbegin()->first + kLeastSeconds))
    return;
  const auto day_of = [](int64_t local) { return floor_divide(local, kDaySeconds); };
  const Int128 day = day_of(time + offset);
  const bool would_move_last = day_of(last_time + last_offset) < day && day_of(last_time + offset) == day;
  offsets_.emplace(would_move_last ? time : last_time + 1, offset);
}

void Calendar::add_offsets(Rows& rows, const Rational& tick) const {
  rows.utc_offsets = allocate_bytes(rows.count * sizeof(int32_t));
  for (int64_t row = 0; row < rows.count; ++row)
    rows.utc_offsets.as<int32_t>()[row] = true_offset_at(to_int64((rows.knot(row) * tick).floor()));
}

int Calendar::true_offset_at(int64_t time) const {
  if (zone_ || offsets_.empty()) return zone_ ? zone_(time) : utc_offset_;
  const auto after = offsets_.upper_bound(time);
  return (after == offsets_.begin() ? after : std::prev(after))->second;
}

int Calendar::offset_at(int64_t time) const {
  const int offset = true_offset_at(time);
  if (step_.days != 1 || !zone_) return offset;
  // Where a country crossed the date line, its skipped day gets no number.
  return offset -
         static_cast<int>(std::lround(static_cast<double>(offset - utc_offset_) / kDaySeconds) * kDaySeconds);
}

// The first time at which clocks show `local`, or jump past it.
int64_t Calendar::first_time_at(int64_t local) const {
  const int before = offset_at(local - 2 * kDaySeconds);
  const int after = offset_at(local + 2 * kDaySeconds);
  if (offset_at(local - before) == before) return local - before;
  int64_t early = local - after;
  if (offset_at(early) == after) return early;
  int64_t late = local - before;
  while (early + 1 < late) {
    const int64_t middle = early + (late - early) / 2;
    (offset_at(middle) == before ? early : late) = middle;
  }
  return late;
}

Rational Calendar::start_of(int64_t index) const {
  const int64_t local = step_.months > 0 ? add_months(anchor_, index * step_.months)
                                         : anchor_ + index * step_.days * kDaySeconds;
  return first_time_at(local) + fraction_;
}

int64_t Calendar::index_at(const Rational& time) const {
  constexpr int64_t kMostSeconds = int64_t{12} * 10'000 * kMonthSeconds;
  if (time > kMostSeconds || time < -kMostSeconds)
    throw Error("the time {} s is too far from 1970 for a calendar step; check `time-unit`",
                time.to_double());
  auto index = static_cast<int64_t>(floor_divide(time.floor() + utc_offset_ - anchor_, mean_seconds()));
  while (start_of(index) > time) --index;
  while (start_of(index + 1) <= time) ++index;
  return index;
}

int64_t Calendar::mean_seconds() const { return step_.days * kDaySeconds + step_.months * kMonthSeconds; }

std::string Calendar::describe() const {
  return "every " + (step_.months > 0 ? counted(step_.months, "calendar month", "calendar months")
                                      : counted(step_.days, "calendar day", "calendar days"));
}

std::string describe_time(const Rational& seconds, int utc_offset) {
  const double value = seconds.to_double();
  if (value < 1e8 || value > 1e11) return fmt::format("{:.15g} s", value);
  return fmt::format("{:%F %T}", fmt::gmtime(static_cast<std::time_t>(value) + utc_offset));
}

}  // namespace sig
