#pragma once

#include <gst/gst.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

namespace sig {

// Rounds up, so that a latency is never too short.
inline GstClockTime to_clock_time(double seconds) {
  return static_cast<GstClockTime>(std::ceil(std::min(seconds, 1e9) * GST_SECOND));
}

// Nothing unless the element is PLAYING and has a clock.
inline std::optional<int64_t> running_time_of(GstElement* element) {
  GST_OBJECT_LOCK(element);
  const bool is_playing = GST_STATE(element) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK(element);
  const GstClockTime time = is_playing ? gst_element_get_current_running_time(element) : GST_CLOCK_TIME_NONE;
  return time <= G_MAXINT64 ? std::optional<int64_t>(time) : std::nullopt;
}

}  // namespace sig
