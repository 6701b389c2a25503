#include "kernels/resample/mean.h"

#include <numbers>

#include "kernels/methods/rotation.h"

namespace sig {

void Mean::add(const Track& track, int64_t knot, const Value& value, double weight) {
  if (weight <= 0) return;
  for (int p = 0; is_empty() && p < track.parts; ++p)
    base_.part[p] = std::isfinite(value.part[p]) ? value.part[p] : 0;
  weight_ += weight;
  last_knot_ = knot;
  if (const Method unit = track.angle.unit_at(knot); is_angle(unit)) {
    const double turn = turn_between(base_.part[0], value.part[0], unit);
    const double radians = turn / full_turn(unit) * 2 * std::numbers::pi;
    sums_[0] += weight * turn;
    least_ = std::min(least_, turn);
    most_ = std::max(most_, turn);
    cosines_ += weight * std::cos(radians);
    sines_ += weight * std::sin(radians);
    return;
  }
  // q and −q are the same rotation.
  const double sign = track.parts == 4 && dot(value, base_) < 0 ? -1 : 1;
  for (int p = 0; p < track.parts; ++p)
    sums_.at(p) += weight * (static_cast<long double>(sign * value.part[p]) - base_.part[p]);
}

// Directions that cancel out have no mean.
double Mean::mean_angle(Method unit) const {
  if (2 * (most_ - least_) < full_turn(unit)) return static_cast<double>(base_.part[0] + sums_[0] / weight_);
  if (std::hypot(cosines_, sines_) < 1e-12 * weight_) return NAN;
  return base_.part[0] + std::atan2(sines_, cosines_) / (2 * std::numbers::pi) * full_turn(unit);
}

Value Mean::result(const Track& track) const {
  if (const Method unit = track.angle.unit_at(last_knot_); is_angle(unit))
    return filled(wrapped_if_angle(mean_angle(unit), unit, last_knot_ >= track.angle.signed_from));
  Value mean{};
  for (int p = 0; p < track.parts; ++p)
    mean.part[p] = static_cast<double>(base_.part[p] + sums_.at(p) / weight_);
  if (track.parts == 4) {
    const double scale = std::sqrt(dot(base_, base_) / dot(mean, mean));
    for (double& part : mean.part) part *= scale;
  }
  return mean;
}

}  // namespace sig
