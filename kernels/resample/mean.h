#pragma once

#include <array>
#include "kernels/plan/tracks.h"

namespace sig {

// The weighted mean of a track's values. Angles and quaternions are averaged as rotations.
class Mean {
 public:
  void add(const Track& track, int64_t knot, const Value& value, double weight);
  [[nodiscard]] bool is_empty() const { return weight_ == 0; }
  [[nodiscard]] Value result(const Track& track) const;

 private:
  [[nodiscard]] double mean_angle(Method unit) const;

  Value base_{};  // The first value. Summing differences from it keeps a constant exact.
  std::array<long double, kMostParts> sums_{};
  long double weight_ = 0;
  int64_t last_knot_ = 0;
  // For an angle: the range of its turns from base_, and the sum of their unit vectors.
  double least_ = 0;
  double most_ = 0;
  double cosines_ = 0;
  double sines_ = 0;
};

}  // namespace sig
