#pragma once

#include <map>

#include "kernels/base/rows.h"
#include "kernels/plan/tracks.h"
#include "kernels/times/steps.h"

namespace sig {

// The longest step that each track is interpolated across. That is `max-gap`, or by default a limit from the
// first steps of the track's column. The default is set after 8 steps, and again after 64.
class GapLimits {
 public:
  struct Options {
    std::optional<int64_t> given;  // `max-gap`. This and `new_step` are in knot units.
    bool is_default = false;       // If false, there is no limit unless one is given.
    double new_step = 0;           // 0 for listed times.
    bool goes_by_rows = false;     // Whether every column gets the default limit of the rows.
  };

  // `schema` must outlive this.
  GapLimits(const Schema& schema, const Options& options);

  // Learns in advance from a file's first rows, which must be sorted. They need not have residual columns.
  void prime(std::span<const RowRef> sample);
  // Goes on from what `before` has learnt of the same rows.
  void inherit(const GapLimits& before);
  // Learns from the rows from `first` on, up to and including one that changes a limit. Returns that row, or
  // `rows.count` if there is none.
  int64_t watch(const Rows& rows, int64_t first);
  // Call at the end of a signal.
  void restart();

  // INT64_MAX if the track has no limit.
  [[nodiscard]] int64_t of(const Track& track) const;
  // The median of the first steps of the track's column, or 1 if it has had none.
  [[nodiscard]] double usual_step(const Track& track) const;
  // As of() and usual_step(), for a column of regular rows whose first samples lie at `knots`. It is for a
  // caller that finds the samples itself.
  [[nodiscard]] std::pair<int64_t, double> of_samples(Method method, std::span<const int64_t> knots) const;
  [[nodiscard]] bool is_default() const { return options_.is_default && !options_.given; }

 private:
  // The first steps of the rows, or of a column.
  struct Meter {
    std::vector<int64_t> steps;
    std::optional<int64_t> last_knot;
    int64_t limit = INT64_MAX;
    bool is_even = false;

    // Returns whether the limit is due to be set.
    bool add(int64_t knot);
    [[nodiscard]] bool is_settled() const { return steps.size() == kUsualSteps; }
  };

  // Each returns whether a limit has changed.
  bool learn(const RowRef& row);
  bool set_limit(Meter& meter) const;
  [[nodiscard]] const Meter& meter_of(const Track& track) const;
  [[nodiscard]] bool is_sparse(const Meter& column) const;
  [[nodiscard]] static int64_t limit_for(Method method, const Meter& meter);

  const Schema& schema_;
  Options options_;
  Meter rows_;
  std::map<int64_t, Meter> columns_;  // For the columns that miss a cell within the rows' first 64 steps.
  std::vector<int64_t> unsettled_;    // Of those, the ones with fewer than 64 steps.
  std::optional<int64_t> primed_to_;
};

}  // namespace sig
