#pragma once

#include "kernels/methods/curve.h"

namespace sig {

// The numbers of a row that make one curve down the stream: a real column, the two parts of a complex one,
// or the four columns of a quaternion. A row is one of its knots only if it has them all.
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

// Some tracks of a stream. Without a list, each column is one, and all have `method`.
struct Tracks {
  const Track* list = nullptr;
  int64_t count = 0;
  Method method = Method::linear;  // With a list, that of the fast path, if it has fixed weights.
  int parts = 1;                   // Of a column.

  SIG_PORTABLE Track operator[](int64_t i) const {
    if (list != nullptr) return list[i];
    const auto channel = static_cast<int32_t>(i * parts);
    return {method, parts, {channel, channel + 1, 0, 0}};
  }
};

}  // namespace sig
