#pragma once

#include <optional>
#include <vector>

#include "kernels/base/incidents.h"
#include "kernels/base/reporter.h"
#include "kernels/order/rows_builder.h"
#include "kernels/plan/tracks.h"

namespace sig {

enum class Duplicates : uint8_t { mean, first, last, error, keep };

// Makes one row of sorted rows with equal times. Missing cells take no part, and angles and quaternions are
// averaged as rotations.
class Merger {
 public:
  // With `is_live`, the rule `first` does not wait to fill the first row's missing cells.
  Merger(const Schema& schema, const Tracks& tracks, Duplicates rule, bool is_live);

  std::vector<Rows> feed(const Rows& rows);
  std::vector<Rows> flush();

  [[nodiscard]] Duplicates rule() const { return rule_; }
  // Whether a row is held back until the next has come.
  [[nodiscard]] bool waits() const { return waits_ && rule_ != Duplicates::keep; }

  void report(Reporter& reporter, bool is_end);
  [[nodiscard]] uint64_t repeats() const { return repeats_.count; }

 private:
  // The values of one track among the rows of a time.
  struct Sum {
    Value first;
    Value offsets;  // From the first.
    double lengths;
    int64_t count;
  };

  // For rows among which a time repeats.
  std::vector<Rows> merge(const Rows& rows);
  void add_values(const Rows& rows, int64_t row);
  void close(RowsBuilder& builder, const Rows& rows, int64_t row);
  [[nodiscard]] Value result(const Track& track, const Sum& sum) const;

  const Schema& schema_;
  Tracks tracks_;
  Duplicates rule_;
  bool waits_;
  std::optional<int64_t> time_;  // Of the last row.
  Rows open_;                    // The row that stands for that time, if it is held back.
  std::vector<Sum> sums_;        // Empty until a second row has that time.
  uint64_t rows_ = 0;
  Incidents repeats_;
};

}  // namespace sig
