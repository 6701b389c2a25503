#include "elements/formats/csv/zone.h"

#include <glib.h>

#include <cstdlib>

#include "elements/formats/csv/dates.h"
#include "kernels/base/error.h"

namespace sig::csv {

Zone::Zone(const std::string& name) {
  GTimeZone* zone = g_time_zone_new_identifier(name.c_str());
  if (zone == nullptr)
    throw UsageError("--timezone takes a zone such as Europe/Berlin or UTC, not '{}'", name);
  zone_.reset(zone, g_time_zone_unref);
}

int Zone::look_up(int64_t utc) const {
  return g_time_zone_get_offset(zone_.get(),
                                g_time_zone_find_interval(zone_.get(), G_TIME_TYPE_UNIVERSAL, utc));
}

bool Zone::is_steady_near(int64_t time) {
  if (const int64_t day = time / kSecondsPerDay; day != day_) {
    day_ = day;
    offset_before_ = look_up((day - 2) * kSecondsPerDay);
    offset_after_ = look_up((day + 2) * kSecondsPerDay);
  }
  return offset_before_ == offset_after_;
}

int Zone::offset_at(int64_t utc) { return is_steady_near(utc) ? offset_before_ : look_up(utc); }

std::optional<int> Zone::offset_of_next(int64_t local) {
  const bool steady = is_steady_near(local);
  int offset = offset_before_;
  if (!steady) {
    const int64_t first = local - offset_before_;
    const int64_t second = local - offset_after_;
    const bool first_exists = look_up(first) == offset_before_;
    const bool second_exists = look_up(second) == offset_after_;
    if (!first_exists && !second_exists) return std::nullopt;
    // Hourly rows step back to the same time, and jitter of under a minute is no step back.
    const bool stepped_back = last_utc_ && first <= *last_utc_ &&
                              (*last_utc_ - first >= 60 || std::abs(second - *last_utc_ - last_step_) <
                                                               std::abs(first - *last_utc_ - last_step_));
    if (!first_exists || (second_exists && stepped_back)) offset = offset_after_;
  }
  last_step_ = local - offset - last_utc_.value_or(local - offset);
  last_utc_ = local - offset;
  return offset;
}

}  // namespace sig::csv
