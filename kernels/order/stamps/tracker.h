#pragma once

#include <deque>
#include <optional>

#include "kernels/order/stamps/first_fit.h"

namespace sig {

struct ClockLimits {
  double second = 1e9;  // Ticks in one second.
  bool is_live = false;
  int64_t longest_jump = INT64_MAX;
  size_t most_held = 0;  // The most rows that may wait for a verdict.
};

// How well the lines have fitted.
struct FitRecord {
  uint64_t rows = 0;
  double steps = 0;      // The sum of the line's step over the fitted rows, in ticks.
  double squares = 0;    // The sum of their squared delays.
  uint64_t delayed = 0;  // Other rows, which came late and caught up.
  double longest_delay = 0;
  uint64_t astray = 0;  // Rows at which the line had left the band of the stamps.
};

// Follows a clock, starting from a first fit. Stamps that leave the DelayBand are either a temporary delay,
// which ends when they return to the band, or a lasting shift, which moves the line.
class Tracker {
 public:
  Tracker(const Fit& fit, const ClockLimits& limits, const FitRecord& record,
          std::optional<int64_t> last_time)
      : limits_(limits),
        fit_(fit),
        record_(record),
        last_time_(last_time),
        has_shifted_(last_time.has_value()) {}

  void add(int64_t stamp, Verdicts& out);
  void flush(Verdicts& out);

  // Whether the line keeps needing shifts, as after a change of rate. add() then only queues the stamps.
  [[nodiscard]] bool is_lost() const { return misses_ >= 3; }
  // The stamps that have no verdict yet.
  [[nodiscard]] std::vector<int64_t> unjudged() const;
  // Returns the current estimate, rewound to the first row.
  [[nodiscard]] Fit in_hindsight() const;
  [[nodiscard]] const FitRecord& record() const { return record_; }
  [[nodiscard]] std::optional<int64_t> last_time() const { return last_time_; }

 private:
  // Delay thresholds. Ordinary stamps lie between `early` and `late`, and few in a row lie above `raised`.
  struct Levels {
    double early;
    double raised;
    double late;
  };
  // The stamps of open_ that have been examined. They are either all raised or all early.
  struct Run {
    size_t rows = 0;
    size_t arrivals = 0;
    size_t first_late = 0;  // All stamps from this index on are late.
    size_t late_arrivals = 0;
    size_t high_arrivals = 0;  // How many of the latest consecutive arrivals lie above the band.
    size_t patience = 1;       // Scales the arrival limits. Doubles while the stamps catch up.
  };

  [[nodiscard]] Levels levels(size_t row) const;
  [[nodiscard]] double delay(size_t row) const {
    return fit_.line.delay(open_[row], static_cast<double>(row));
  }
  [[nodiscard]] int64_t stamp_before(size_t row) const;
  [[nodiscard]] bool arrives(size_t row) const;
  [[nodiscard]] size_t least_delayed(size_t first, size_t end) const;
  [[nodiscard]] bool is_catching_up() const;
  [[nodiscard]] bool may_wait() const;
  [[nodiscard]] size_t find_break() const;

  void scan(Verdicts& out);
  void look_at_early(size_t row);
  void look_at_raised(size_t row, const Levels& level, Verdicts& out);
  void end_run(Verdicts& out);
  void shift();
  [[nodiscard]] double memory() const;
  void settle(size_t count, Verdicts& out);
  void give(size_t count, Verdicts& out);

  ClockLimits limits_;
  Fit fit_;
  FitRecord record_;
  std::deque<int64_t> open_;  // Stamps that are not fitted yet.
  size_t given_ = 0;          // How many of open_ already have a verdict, which happens only when live.
  Run run_;
  std::optional<int64_t> last_stamp_;
  std::optional<int64_t> last_time_;
  bool has_shifted_;  // Since the last verdict.
  bool is_set_back_ = false;
  uint64_t rows_ = 0;
  uint64_t grain_ = 0;  // The greatest common divisor of the steps.
  double arrivals_on_line_ = 0;
  int misses_ = 0;
  std::optional<Line> first_line_;  // The line before its first shift, rewound to the first row.
};

}  // namespace sig
