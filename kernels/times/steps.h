#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/base/rows.h"

namespace sig {

constexpr size_t kUsualSteps = 64;

// With fewer steps than this, a stream shows no pattern.
constexpr size_t kLeastSteps = 8;

// What the first steps of a stream or a column show.
struct StepPattern {
  // `steps` are up to kUsualSteps, and none is zero.
  explicit StepPattern(std::vector<int64_t> steps);

  size_t count;
  double usual = 0;      // Their median.
  bool is_even = false;  // Whether three in four are within half of the median.
};

// Statistics of the intervals (steps) between consecutive rows, in knot units. Steps of zero are ignored. A
// step is "bridged" if it is interpolated across, which means that it is no longer than `max-gap`.
class Steps {
 public:
  struct Gaps {
    uint64_t count = 0;
    int64_t longest = 0;
    std::string longest_place;  // The row after the longest step.
  };

  // The usual step of regular rows is always 1, even if rows are lost.
  explicit Steps(bool is_stamped) : usual_(is_stamped ? std::nullopt : std::optional(1.0)) {}

  // Adds the step that ends at `row`. An unbridged step counts only towards usual() and all_gaps().
  void add(int64_t step, bool is_bridged, const Rows& rows, int64_t row) {
    if (!is_bridged || !are_unremarkable(step, step)) note(step, is_bridged, rows, row);
  }
  // Whether bridged steps in [least, most] would change no statistic, so that add() can be skipped.
  [[nodiscard]] bool are_unremarkable(int64_t least, int64_t most) const {
    return is_settled_ && least >= shortest_ && most <= unremarkable_;
  }

  // The median of the first 64 steps.
  [[nodiscard]] std::optional<double> usual() const;
  [[nodiscard]] bool is_settled() const { return is_settled_; }
  // The bridged steps that are over 10 times the usual step.
  [[nodiscard]] Gaps gaps() const;
  // The number and total length of all gaps, bridged or not.
  [[nodiscard]] std::pair<uint64_t, double> all_gaps() const;
  [[nodiscard]] bool is_gap(double step) const { return step > 10 * usual().value_or(step); }
  // The extremes of the bridged steps.
  [[nodiscard]] int64_t shortest() const { return shortest_; }
  [[nodiscard]] int64_t longest() const { return longest_; }

 private:
  struct Early {
    int64_t step;
    bool is_bridged;
  };

  void note(int64_t step, bool is_bridged, const Rows& rows, int64_t row);

  std::optional<double> usual_;
  bool is_settled_ = usual_.has_value();
  std::vector<Early> early_;
  uint64_t later_gaps_ = 0;
  std::pair<uint64_t, double> all_later_gaps_;
  int64_t shortest_ = usual_ ? 1 : INT64_MAX;
  int64_t longest_ = 0;
  int64_t unremarkable_ = 0;  // A step up to this length is neither a new maximum nor a gap.
  std::string longest_place_;
};

}  // namespace sig
