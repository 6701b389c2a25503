#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

struct _GTimeZone;  // NOLINT(bugprone-reserved-identifier): GLib's name

namespace sig::csv {

// A time zone. Times and offsets are in seconds. A copy may be used on another thread.
class Zone {
 public:
  // Throws UsageError for a name that the system does not know.
  explicit Zone(const std::string& name);

  int offset_at(int64_t utc);

  // The offset of the next of a run of local times, or nothing for one that the clock skips.
  // A repeated hour is the first until the clock steps back.
  std::optional<int> offset_of_next(int64_t local);

 private:
  [[nodiscard]] int look_up(int64_t utc) const;
  // Whether one offset holds from a day before `time` to a day after.
  bool is_steady_near(int64_t time);

  std::shared_ptr<_GTimeZone> zone_;
  std::optional<int64_t> day_;  // GLib searches all transitions for each look-up, so one day is kept.
  int offset_before_ = 0;
  int offset_after_ = 0;
  std::optional<int64_t> last_utc_;
  int64_t last_step_ = 0;
};

}  // namespace sig::csv
