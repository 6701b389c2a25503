#pragma once

#include <functional>
#include <string>

#include <map>
#include <optional>
#include "kernels/base/rows.h"

namespace sig {

// Numbers the local days or months of a time zone, in steps of several. Times are UTC seconds.
class Calendar {
 public:
  // One of the two is zero.
  struct Step {
    int64_t days = 0;
    int64_t months = 0;
  };
  // Returns the UTC offset at a time.
  using Zone = std::function<int(int64_t)>;

  // Without `zone`, the offset is `utc_offset` until learn() gives others. Steps start at local midnight, on
  // a Monday if they are whole weeks, and in January if they are whole years.
  Calendar(Step step, Zone zone, int utc_offset);

  // Makes a step start at `time`, and the others at the same local time of day.
  void anchor_at(const Rational& time);
  // Learns the offsets from the rows' own dates, where there is no zone. `tick` is in seconds.
  void learn(const Rows& rows, const Rational& tick);
  // Sets Rows::utc_offsets for stamped rows.
  void add_offsets(Rows& rows, const Rational& tick) const;

  [[nodiscard]] Rational start_of(int64_t index) const;
  // The last step that starts at or before `time`.
  [[nodiscard]] int64_t index_at(const Rational& time) const;
  [[nodiscard]] int64_t mean_seconds() const;
  // For the summary: "every 3 calendar months".
  [[nodiscard]] std::string describe() const;

 private:
  void note_offset(int64_t time, int offset, int64_t last_time, int last_offset);
  [[nodiscard]] int true_offset_at(int64_t time) const;
  [[nodiscard]] int offset_at(int64_t time) const;
  [[nodiscard]] int64_t first_time_at(int64_t local) const;

  Step step_;
  Zone zone_;
  int utc_offset_;
  std::map<int64_t, int> offsets_;  // Each holds from the time that is its key, and the first before it too.
  std::optional<std::pair<int64_t, int>> last_;  // The last row's stamp, in ticks, and its offset.
  int64_t anchor_;                               // The local time at which step 0 starts,
  Rational fraction_;                            // and its fraction of a second.
};

// The local time of the last Monday's midnight before 1970.
constexpr int64_t kFirstMonday = int64_t{-3} * 86'400;

// For messages: a date if `seconds` can be a Unix time, else a number of seconds.
std::string describe_time(const Rational& seconds, int utc_offset);

}  // namespace sig
