#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "kernels/times/steps.h"

namespace sig::command {

// How often each of some positive numbers came, in bounded memory. It is exact up to 65,536 different values;
// past that it drops their last bits, which for steps of any size leaves 10 or more.
class Histogram {
 public:
  struct Spread {
    double least;
    double most;
    double deviation;
  };

  void add(double value);
  [[nodiscard]] std::optional<double> median() const;
  // Of the values up to `limit`, of which there is one at least.
  [[nodiscard]] Spread spread(double limit) const;

 private:
  [[nodiscard]] std::vector<std::pair<double, int64_t>> sorted() const;

  std::unordered_map<uint64_t, int64_t> counts_;  // Positive doubles sort as their bits do.
  int dropped_ = 0;
  int64_t total_ = 0;
};

// What the rows of a stream add up to.
struct Survey {
  void add(const Schema& of_rows, const Rows& rows);
  void finish();

  Schema schema;
  int64_t count = 0;
  Histogram steps;    // In ticks, either way.
  Steps rises{true};  // From the latest time so far.
  int64_t earliest = INT64_MAX;
  int64_t latest = INT64_MIN;
  int64_t repeated = 0;
  int64_t late = 0;
  int64_t too_late = 0;          // To be sorted into place.
  std::vector<int64_t> missing;  // For each column. Empty while none is.

 private:
  struct Stamp {
    int64_t time;
    std::shared_ptr<const Rows> rows;  // For its place.
    int64_t row;
  };

  void add_times(const Rows& rows);
  void take_earliest();
  template <class T>
  void add_missing(std::span<const T> values);

  std::deque<Stamp> waiting_;  // In order, as resample sorts rows by default.
  std::optional<int64_t> last_time_;
  int64_t latest_taken_ = INT64_MIN;
};

}  // namespace sig::command
