#pragma once

#include <optional>

#include "formats/table/labels.h"

// The unit and the tick of a numeric time column.
namespace sig::csv {

// The unit in which `stamp` would be a Unix time between 1973 and 2286, if there is one.
std::optional<TimeUnit> epoch_unit(long double stamp);

// Returns the tick's power of ten. `reach` is the largest time to expect. It and `step` are in seconds.
int choose_tick(long double reach, long double step, bool has_digits_below_nanosecond);

}  // namespace sig::csv
