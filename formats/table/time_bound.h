#pragma once

#include <string_view>

#include "kernels/base/reporter.h"
#include "kernels/base/schema.h"
#include "kernels/base/settings.h"

namespace sig {

// Converts the value of `start` or `end` to ticks of `schema`. It is a date, in ISO 8601 or the input's
// format, or a number in the input's time unit (seconds by default). Throws UsageError if the text is
// neither, and Error for a date that does not exist or does not suit this input.
Rational parse_time_bound(std::string_view text, const Schema& schema);

// Copies the `timezone` and `date-order` that `input` was read with into the CSV reader's `settings`.
void share_time_flags(const Schema& input, Settings& settings);

// The `time-unit` that `input` was read with, or "".
std::string given_time_unit(const Schema& input);

// Whether only one of the tables says what zone its dates are in, and that makes a difference.
bool may_differ_in_zone(const Schema& a, const Schema& b);
// The warning for two inputs, named `a` and `b`, for which may_differ_in_zone() holds.
Message describe_zone_doubt(const std::string& a, const std::string& b);

// Warns where equal cells of the two tables would not be equal times.
void warn_of_other_clock(const Schema& input, const Schema& other, Reporter& reporter);

}  // namespace sig
