#include "formats/table/time_scale.h"

#include <cmath>

namespace sig::csv {

std::optional<TimeUnit> epoch_unit(long double stamp) {
  for (const std::string_view name : {"s", "ms", "us", "ns"}) {
    const TimeUnit unit = time_unit_named(name).value_or(TimeUnit());
    const long double seconds = std::abs(stamp) * std::pow(10.0L, unit.exponent);
    if (seconds >= 1e8L && seconds < 1e10L) return unit;
  }
  return std::nullopt;
}

int choose_tick(long double reach, long double step, bool has_digits_below_nanosecond) {
  const auto holds = [](long double seconds, int exp) { return seconds * std::pow(10.0L, -exp) < 9e18L; };
  if (has_digits_below_nanosecond || (step > 0 && step < 1e-7L)) {
    // With room for a billion rows.
    for (int exp = -18; exp < -9; ++exp) {
      if (holds(4 * reach + 1e9L * step, exp) && (step == 0 ? exp >= -12 : step < 1e-2L)) return exp;
    }
  }
  int exp = -9;
  while (exp < 0 && !holds(reach, exp)) exp += 3;
  return exp;
}

}  // namespace sig::csv
