#pragma once

#include "kernels/methods/curve.h"

namespace sig {

// The channels that are interpolated together over time: a real column, both parts of a complex column, or
// the four columns of a quaternion. A row is a knot of the track only if none of them is missing.
struct Track {
  Method method;
  int parts;
  int32_t channels[kMostParts];
  int64_t signed_from = INT64_MAX;  // For an angle, the first knot with a negative value.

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
