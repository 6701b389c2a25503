#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/base/rows.h"

namespace sig {

inline long double to_long_double(const Rational& number) {
  return static_cast<long double>(number.num()) / number.den();
}

// The times of regular or stamped rows in seconds, for work that needs no exact fractions. A long double
// holds an epoch time to the nanosecond.
struct RowSeconds {
  explicit RowSeconds(const TimeAxis& time)
      : is_stamped(time.timing == Timing::stamped),
        origin(is_stamped ? 0 : std::pow(10.0L, time.tick_exp) * time.origin),
        unit(is_stamped ? std::pow(10.0L, time.tick_exp)
                        : static_cast<long double>(time.rate.den()) / time.rate.num()) {}

  [[nodiscard]] long double at_knot(int64_t knot) const { return origin + unit * knot; }
  [[nodiscard]] long double of(const Rows& rows, int64_t row) const { return at_knot(rows.knot(row)); }

  // The first row after `row` whose time is not in [low, high), or `end`.
  [[nodiscard]] int64_t end_of_run(const Rows& rows, int64_t row, int64_t end, long double low,
                                   long double high) const {
    const auto knot_from = [this](long double seconds) {
      return static_cast<int64_t>(
          std::clamp<long double>(std::ceil((seconds - origin) / unit), INT64_MIN, INT64_MAX));
    };
    const int64_t limit = knot_from(high);
    if (!is_stamped) return std::clamp(limit, rows.offset + row + 1, rows.offset + end) - rows.offset;
    const int64_t least = knot_from(low);
    const auto stamps = rows.times.as<const int64_t>();
    for (++row; row < end && stamps[row] >= least && stamps[row] < limit;) ++row;
    return row;
  }

  bool is_stamped;
  long double origin;  // The time of knot 0.
  long double unit;    // From one knot to the next.
};

}  // namespace sig
