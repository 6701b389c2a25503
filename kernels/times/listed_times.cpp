#include "kernels/times/listed_times.h"

#include <cmath>
#include "kernels/base/reporter.h"

namespace sig {

void ListedTimes::set_timing(Schema& output) const {
  output.time.timing = Timing::stamped;
  output.time.rate = 0;
  output.time.origin = 0;
}

std::string ListedTimes::describe() const { return counted(list_->end(), "given time", "given times"); }

int64_t ListedTimes::first_at_time(const Rational& ticks) const { return list_->first_from(ticks.ceil()); }

int64_t ListedTimes::first_from(Int128 knot) const { return first_at_time(knots().time_at(knot)); }

int64_t ListedTimes::first_after(Int128 knot) const {
  return list_->first_from(knots().time_at(knot).floor() + 1);
}

Position<int64_t> ListedTimes::position(int64_t row) const {
  const KnotAxis& axis = knots();
  const int64_t time = list_->at(row);
  if (axis.is_stamped || time == INT64_MAX) return {time};
  // Avoids Rational, whose gcd would dominate the cost of a row.
  if (const Int128 ticks = axis.ticks.num(); axis.ticks.den() < INT64_MAX / 4) {
    const Int128 scaled = (time - axis.origin.num()) * axis.ticks.den();
    const Int128 whole = floor_divide(scaled, ticks);
    return {to_int64(whole), static_cast<double>(scaled - whole * ticks) / static_cast<double>(ticks)};
  }
  const Rational knot = axis.knot_at(time);
  return {to_int64(knot.floor()), (knot - knot.floor()).to_double()};
}

void ListedTimes::list_positions(int64_t first, std::span<Position<int64_t>> positions) const {
  const int64_t count = std::ssize(positions);
  if (!knots().is_stamped || first < list_->first() || first + count > list_->end())
    return OutputTimes::list_positions(first, positions);
  std::ranges::transform(stamps(first, count).as<const int64_t>(), positions.begin(),
                         [](int64_t time) { return Position<int64_t>{time}; });
}

double ListedTimes::step_at(int64_t row) const {
  const auto step_before = [&](int64_t later) -> double {
    if (later <= 0 || later >= list_->end()) return INFINITY;
    return static_cast<double>(Int128{list_->at(later)} - list_->at(later - 1));
  };
  const double step = std::min(step_before(row), step_before(row + 1));
  return std::isinf(step) ? 0 : step / knots().ticks.to_double();
}

bool ListedTimes::is_over_at(int64_t row) const {
  return OutputTimes::is_over_at(row) || (!list_->is_open() && row >= list_->end());
}

bool ListedTimes::is_known_to(Int128 knot) const {
  return !list_->is_open() || knots().time_at(knot) <= list_->horizon();
}

}  // namespace sig
