#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "formats/table/dates.h"
#include "kernels/base/message.h"

struct _GTimeZone;  // NOLINT(bugprone-reserved-identifier): GLib's name

namespace sig::csv {

// A time zone. Times and offsets are in seconds. A copy may be used on another thread.
class Zone {
 public:
  // An IANA name, or an offset such as UTC+2, which is east. Throws UsageError for any other name.
  explicit Zone(const std::string& name);

  int offset_at(int64_t utc);

  // Gives `date` the offset that its abbreviation has in this zone, if the zone uses it within half a year.
  void resolve_abbreviation(Date& date);

  // Returns the UTC offset of the next local time in a sequence, or nothing if daylight saving skips that
  // time. In an hour that repeats, times get the earlier offset until the sequence steps back.
  std::optional<int> offset_of_next(int64_t local);

 private:
  [[nodiscard]] int look_up(int64_t utc) const;
  // Whether one offset holds from a day before `time` to a day after.
  bool is_steady_near(int64_t time);

  std::shared_ptr<_GTimeZone> zone_;
  std::optional<int64_t> day_;  // Cached, since GLib searches all transitions on each look-up.
  int offset_before_ = 0;
  int offset_after_ = 0;
  std::optional<int64_t> last_utc_;
  int64_t last_step_ = 0;
  std::optional<Date> last_resolved_;
};

// Completes a message after "has": why the date's zone abbreviation is unclear. `timezone` may be empty.
Message describe_unclear_zone(const Date& date, const std::string& timezone);

}  // namespace sig::csv
