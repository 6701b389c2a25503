#pragma once

#include <optional>
#include <vector>

#include "kernels/base/incidents.h"
#include "kernels/base/reporter.h"
#include "kernels/order/rows_builder.h"
#include "kernels/plan/tracks.h"

namespace sig {

enum class Duplicates : uint8_t { mean, first, last, error, keep };

// The rule where the option `duplicates` is not given.
constexpr Duplicates usual_duplicates(bool is_live) { return is_live ? Duplicates::first : Duplicates::mean; }

// Merges sorted rows with equal timestamps into one row. Missing cells are ignored, and angles and
// quaternions are averaged as rotations.
class Merger {
 public:
  // With `is_live`, the rule `first` outputs a row at once, without filling its missing cells from repeats.
  Merger(const Schema& schema, const Tracks& tracks, Duplicates rule, bool is_live);

  std::vector<Rows> feed(const Rows& rows);
  std::vector<Rows> flush();

  [[nodiscard]] Duplicates rule() const { return rule_; }
  // Whether a row is held back until the next has come.
  [[nodiscard]] bool waits() const { return waits_ && rule_ != Duplicates::keep; }

  void report(Reporter& reporter, bool is_end);
  [[nodiscard]] uint64_t repeats() const { return repeats_.count; }

 private:
  // Accumulates one track over the rows that share a timestamp.
  struct Sum {
    Value first;
    Value offsets;  // The sum of the differences from `first`.
    double lengths;
    int64_t count;
  };

  // The slow path of feed(), for rows that contain a repeated timestamp.
  std::vector<Rows> merge(const Rows& rows);
  void add_values(const Rows& rows, int64_t row);
  void close(RowsBuilder& builder, const Rows& rows, int64_t row);
  [[nodiscard]] Duplicates rule_for(const Track& track) const {
    return track.is_code && rule_ == Duplicates::mean ? Duplicates::last : rule_;
  }
  void restore_integers(double* values) const;
  [[nodiscard]] Value result(const Track& track, const Sum& sum) const;

  const Schema& schema_;
  Tracks tracks_;
  Duplicates rule_;
  bool waits_;
  std::optional<int64_t> time_;  // Of the last row.
  Rows open_;                    // The held row for time_, if any.
  std::vector<Sum> sums_;        // Empty until a second row has that time.
  uint64_t rows_ = 0;
  Incidents repeats_;
};

}  // namespace sig
