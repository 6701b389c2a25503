#include "kernels/times/seam.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace sig {
namespace {

// Two positions count as one within this many knot units.
constexpr double kSameKnot = 1e-8;

// The first row that lies more than `margin` after `position`.
int64_t first_row_past(const OutputTimes& times, Position<int64_t> position, double margin) {
  const auto rows =
      std::views::iota(times.first_from(position.whole), times.first_after(Int128{position.whole} + 1));
  const auto is_before = [&](int64_t row) {
    return times.position(row).past(position.whole) <= position.fraction + margin;
  };
  return times.first_from(position.whole) + (std::ranges::partition_point(rows, is_before) - rows.begin());
}

int64_t first_row_from(const OutputTimes& times, Position<int64_t> position) {
  return first_row_past(times, position, -kSameKnot);
}

}  // namespace

Seam find_seam(const OutputTimes& before, const OutputTimes& after, Position<int64_t> earliest,
               Seam::Bins bins) {
  if (bins == Seam::Bins::labelled_at_end) {
    const int64_t last = first_row_from(before, after.position(first_row_from(after, earliest)));
    const int64_t first = first_row_past(after, before.position(last), kSameKnot);
    return {last + 1, first, last, after.position(first - 1)};
  }
  if (bins == Seam::Bins::labelled_at_start) earliest = before.position(first_row_from(before, earliest));
  const int64_t first = first_row_from(after, earliest);
  const int64_t end = first_row_from(before, after.position(first));
  return {end, first, end, after.position(first)};
}

// An exact knot would gain digits with each change of the step, until they overflow.
Rational knot_for_grid(Position<int64_t> position, const Rational& step) {
  const Int128 parts = step.den() * Rational(1 << 30, step.den()).ceil();
  return position.whole + Rational(std::llround(position.fraction * static_cast<double>(parts)), parts);
}

}  // namespace sig
