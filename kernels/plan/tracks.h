#pragma once

#include <algorithm>
#include "kernels/methods/curve.h"

namespace sig {

// How a column of angles wraps. Each `_from` is the first knot whose value shows that fact.
struct Angle {
  Method unit = Method::linear;  // `degrees` or `radians`. `linear` if the column is not an angle.
  bool is_inferred = false;      // If so, a value far outside one turn ends the wrapping.
  bool is_unit_inferred = false;
  int64_t signed_from = INT64_MAX;   // It has negative values.
  int64_t large_from = INT64_MAX;    // It has values above π.
  int64_t degrees_from = INT64_MAX;  // Its values cannot be radians.
  int64_t plain_from = INT64_MAX;    // Its values are not wrapped angles after all.

  // Returns `degrees`, `radians` or `linear`.
  [[nodiscard]] SIG_PORTABLE Method unit_at(int64_t knot) const {
    return knot >= plain_from ? Method::linear : (knot >= degrees_from ? Method::degrees : unit);
  }

  // Takes note of one value. Values need not come in order.
  void watch(double value, int64_t knot) {
    constexpr double kHalfTurn = 3.15;  // With room for rounding.
    const auto note = [knot](bool holds, int64_t& from) { from = holds && knot < from ? knot : from; };
    note(value < 0, signed_from);
    note(is_inferred && (value < -180 || value > 360), plain_from);
    if (!is_unit_inferred) return;
    note(value > kHalfTurn, large_from);
    note(value > 2 * kHalfTurn || value < -kHalfTurn, degrees_from);
    // Radians run from 0 to 2π or from −π to π, never both.
    degrees_from = std::min(degrees_from, std::max(signed_from, large_from));
  }
};

// The channels that are interpolated together over time: a real column, both parts of a complex column, or
// the four columns of a quaternion. A row is a knot of the track only if none of them is missing.
struct Track {
  Method method;
  int parts;
  int32_t channels[kMostParts];
  Angle angle = {};
  bool is_code = false;  // Its values must not be blended, even where rows have equal times.

  template <class T>
  [[nodiscard]] SIG_PORTABLE bool is_missing(const T* row) const {
    bool found = false;
    for (int p = 0; p < parts; ++p) found = found || std::isnan(row[channels[p]]);
    return found;
  }
};

// The tracks of a stream. If `list` is null, each column is one track and all use `method`.
struct Tracks {
  const Track* list = nullptr;
  int64_t count = 0;
  Method method = Method::linear;  // With a list: the fast path's method, if it has fixed weights.
  int parts = 1;                   // Channels in a column: 1 if real, 2 if complex.

  SIG_PORTABLE Track operator[](int64_t i) const {
    if (list != nullptr) return list[i];
    const auto channel = static_cast<int32_t>(i * parts);
    return {method, parts, {channel, channel + 1, 0, 0}};
  }
};

}  // namespace sig
