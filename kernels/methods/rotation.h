#pragma once

#include "kernels/methods/curve.h"

// Angles and quaternions, which are interpolated the short way round.
namespace sig {

SIG_PORTABLE double full_turn(Method method) { return method == Method::degrees ? 360 : 6.283185307179586; }

// The shortest turn from one angle to another.
SIG_PORTABLE double turn_between(double from, double to, Method method) {
  const double turn = to - from;
  return 2 * std::abs(turn) < full_turn(method) ? turn : std::remainder(turn, full_turn(method));
}

// Wraps an angle into one turn. In degrees that is [0, 360), or [−180, 180) if `is_signed`.
SIG_PORTABLE double wrapped(double angle, Method method, bool is_signed) {
  const double turn = full_turn(method);
  const double low = is_signed ? -turn / 2 : 0;
  if (angle >= low && angle < low + turn) return angle;
  const double result = angle - turn * std::floor((angle - low) / turn);
  return result < low || result >= low + turn ? low : result;
}

// As wrapped(), for the range that `unit` has. Leaves the value as it is if `unit` is not an angle's.
SIG_PORTABLE double wrapped_if_angle(double value, Method unit, bool is_signed) {
  return is_angle(unit) && !std::isnan(value) ? wrapped(value, unit, is_signed) : value;
}

SIG_PORTABLE double dot(const Value& a, const Value& b) {
  return (a.part[0] * b.part[0] + a.part[1] * b.part[1]) + (a.part[2] * b.part[2] + a.part[3] * b.part[3]);
}

// Spherical linear interpolation from `a` to the nearer of `b` and −b, which are the same rotation. Rounded
// quaternions are not quite of unit length, so the length is interpolated linearly to keep the samples.
SIG_PORTABLE Value slerp(const Value& a, const Value& b, double t) {
  const double a_length = std::sqrt(dot(a, a));
  const double b_length = std::sqrt(dot(b, b));
  if (a_length == 0 || b_length == 0) return filled(NAN);  // A zero quaternion is not a rotation.
  const double sign = dot(a, b) < 0 ? -1 : 1;
  Value difference{};
  Value sum{};
  for (int p = 0; p < 4; ++p) {
    difference.part[p] = a.part[p] / a_length - sign * b.part[p] / b_length;
    sum.part[p] = a.part[p] / a_length + sign * b.part[p] / b_length;
  }
  // The arc cosine would lose half its digits for a small angle.
  const double angle = 2 * std::atan2(std::sqrt(dot(difference, difference)), std::sqrt(dot(sum, sum)));
  const double scale = (a_length + t * (b_length - a_length)) / std::sin(angle);
  Value result{};
  for (int p = 0; p < 4; ++p) {
    result.part[p] = angle < 1e-8 ? a.part[p] + t * (sign * b.part[p] - a.part[p])
                                  : scale * (std::sin((1 - t) * angle) * a.part[p] / a_length +
                                             std::sin(t * angle) * sign * b.part[p] / b_length);
  }
  return result;
}

}  // namespace sig
