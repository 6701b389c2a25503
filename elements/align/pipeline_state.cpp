#include "elements/align/pipeline_state.h"

#include "elements/align/inboxes.h"
#include "elements/core/clock_time.h"
#include "elements/core/handles.h"
#include "formats/io/arrival.h"

namespace sig {

std::optional<PipelineClock::Reading> read_clocks(GstElement* element, bool is_needed, double patience) {
  constexpr int64_t kLongestReading = 200 * GST_USECOND;  // It takes longer if the thread is preempted.
  constexpr int kMostTries = 3;
  const double deadline = is_needed ? steady_seconds() + patience : 0;
  for (int tries = 1;; ++tries) {
    const GstClockTime start = gst_element_get_start_time(element);
    const int64_t resumed_at = start <= G_MAXINT64 ? static_cast<int64_t>(start) : 0;
    const int64_t before = arrival_time();
    const std::optional<int64_t> running = running_time_of(element);
    const int64_t length = arrival_time() - before;
    if (running && length > kLongestReading && tries < kMostTries) continue;
    if (running || (is_needed && steady_seconds() >= deadline))
      return PipelineClock::Reading{running.value_or(resumed_at), before + length / 2, resumed_at};
    if (!is_needed) return std::nullopt;
    g_usleep(1000);
    tries = 0;
  }
}

bool has_paused_sources(GstElement* element) {
  if (const auto parent = own(GST_ELEMENT(gst_element_get_parent(element))))
    return has_paused_sources(parent.get());
  GST_OBJECT_LOCK(element);
  const bool is_paused = GST_STATE_TARGET(element) == GST_STATE_PAUSED &&
                         GST_STATE_RETURN(element) == GST_STATE_CHANGE_NO_PREROLL;
  GST_OBJECT_UNLOCK(element);
  return is_paused;
}

}  // namespace sig
