#include "formats/table/zone.h"

#include <fmt/format.h>
#include <glib.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "formats/text/chars.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

// GLib reads UTC+2 as POSIX does, as two hours west.
GTimeZone* new_zone(const std::string& name) {
  std::string plain = lower_case(name);
  std::erase(plain, ' ');
  replace_first(plain, "\u2212", "-");
  const std::string_view word(plain.begin(), std::ranges::find_if_not(plain, is_letter));
  std::string_view rest = std::string_view(plain).substr(word.size());
  const bool is_utc = word == "utc" || word == "gmt" || word == "ut" || word == "z";
  if (is_utc && (rest.empty() || rest == "0")) return g_time_zone_new_utc();
  if (is_utc || (word.empty() && !rest.starts_with('/') && !rest.starts_with(':'))) {
    const std::optional<int> offset = take_offset(rest);
    return offset && rest.empty() ? g_time_zone_new_offset(*offset) : nullptr;
  }
  // CET+1 could be meant either way.
  if (!rest.empty() && std::ranges::none_of(rest, is_letter)) return nullptr;
  return g_time_zone_new_identifier(name.c_str());
}

}  // namespace

Zone::Zone(const std::string& name) {
  GTimeZone* zone = new_zone(name);
  if (zone == nullptr)
    throw UsageError("`timezone` takes a zone such as Europe/Berlin, UTC or UTC+05:30, not '{}'", name);
  zone_.reset(zone, g_time_zone_unref);
}

void Zone::resolve_abbreviation(Date& date) {
  const auto key = [](const Date& d) { return std::tie(d.zone, d.year, d.month, d.day); };
  if (last_resolved_ && key(*last_resolved_) == key(date)) {
    date.offset = last_resolved_->offset;
    return;
  }
  for (const int64_t days : {0, -2, 2, -91, 91, -182, 182}) {
    const int interval = g_time_zone_find_interval(zone_.get(), G_TIME_TYPE_UNIVERSAL,
                                                   date.local_seconds() + days * kSecondsPerDay);
    if (std::string_view(g_time_zone_get_abbreviation(zone_.get(), interval)) != date.zone.data()) continue;
    date.offset = g_time_zone_get_offset(zone_.get(), interval);
    break;
  }
  last_resolved_ = date;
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

Message describe_unclear_zone(const Date& date, const std::string& timezone) {
  return Message(
      "the zone '{}', which {}; give `timezone` with a place that uses it, such as Europe/London for BST",
      date.zone.data(), timezone.empty() ? "is unknown or has several meanings" : timezone + " does not use");
}

}  // namespace sig::csv
