#pragma once

#include <string_view>

#include "kernels/base/format.h"

namespace sig {

// The value of --start or --end in the ticks of `format`: a date in ISO 8601 or the input's spelling, read
// like the input's dates, or a number in the input's unit, else in seconds. Throws UsageError for text that
// no input would make a time, and Error for text that this one does not.
Rational parse_time_bound(std::string_view text, const Format& format);

}  // namespace sig
