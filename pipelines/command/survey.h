#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "kernels/times/steps.h"

namespace sig::command {

// Counts positive numbers in bounded memory. It is exact up to 65,536 distinct values. Beyond that it drops
// low mantissa bits, but keeps at least 10 for time steps of any size.
class Histogram {
 public:
  struct Spread {
    double least;
    double most;
    double deviation;
  };

  void add(double value);
  [[nodiscard]] std::optional<double> median() const;
  // The spread of the values up to `limit`. There must be at least one.
  [[nodiscard]] Spread spread(double limit) const;

 private:
  [[nodiscard]] std::vector<std::pair<double, int64_t>> sorted() const;

  std::unordered_map<uint64_t, int64_t> counts_;  // Positive doubles sort as their bits do.
  int dropped_ = 0;
  int64_t total_ = 0;
};

// The statistics of a stream that `gst-sig info` prints.
struct Survey {
  void add(const Schema& of_rows, const Rows& rows);
  void finish();

  Schema schema;
  int64_t count = 0;
  Histogram steps;    // Absolute steps, in ticks.
  Steps rises{true};  // Forward steps from the latest time so far.
  int64_t earliest = INT64_MAX;
  int64_t latest = INT64_MIN;
  int64_t repeated = 0;
  int64_t late = 0;
  int64_t too_late = 0;          // Rows too late to be sorted into place.
  std::vector<int64_t> missing;  // Missing cells per column. Empty if there are none.

 private:
  struct Stamp {
    int64_t time;
    std::shared_ptr<const Rows> rows;  // For the row's line number in messages.
    int64_t row;
  };

  void add_times(const Rows& rows);
  void take_earliest();
  template <class T>
  void add_missing(std::span<const T> values);

  std::deque<Stamp> waiting_;  // A sorted window, like resample's default reordering.
  std::optional<int64_t> last_time_;
  int64_t latest_taken_ = INT64_MIN;
};

}  // namespace sig::command
