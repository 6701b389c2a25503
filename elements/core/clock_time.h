#pragma once

#include <gst/gst.h>

#include <algorithm>
#include <cmath>

namespace sig {

// Rounds up, so that a latency is never too short.
inline GstClockTime to_clock_time(double seconds) {
  return static_cast<GstClockTime>(std::ceil(std::min(seconds, 1e9) * GST_SECOND));
}

}  // namespace sig
