#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/base/rows.h"

namespace sig {

constexpr size_t kUsualSteps = 64;

// Learns the steps between the rows of a stream, in knot units. Steps of zero do not count.
class Steps {
 public:
  struct Gaps {
    uint64_t count = 0;
    int64_t longest = 0;
    std::string longest_place;  // The row after it.
  };

  // The usual step of regular rows is 1 whatever rows are dropped.
  explicit Steps(bool is_stamped) : usual_(is_stamped ? std::nullopt : std::optional(1.0)) {}

  // `step` is the one that ends at `row`. If it is not bridged, it counts only towards the usual step and
  // all_gaps().
  void add(int64_t step, bool is_bridged, const Rows& rows, int64_t row) {
    if (!is_bridged || !are_unremarkable(step, step)) note(step, is_bridged, rows, row);
  }
  // Whether bridged steps from `least` to `most` would change none of its figures.
  [[nodiscard]] bool are_unremarkable(int64_t least, int64_t most) const {
    return is_settled_ && least >= shortest_ && most <= unremarkable_;
  }

  // The median of the first 64 steps.
  [[nodiscard]] std::optional<double> usual() const;
  [[nodiscard]] bool is_settled() const { return is_settled_; }
  // Bridged steps of more than 10 usual ones.
  [[nodiscard]] Gaps gaps() const;
  // How many steps were gaps, bridged or not, and their length.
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
  int64_t unremarkable_ = 0;  // Up to this, a step is neither the longest nor a gap.
  std::string longest_place_;
};

}  // namespace sig
