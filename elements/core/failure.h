#pragma once

#include <gst/gst.h>

// Elements send EOS after an error, as stock sources do, to wake an application that waits on an appsink. The
// failure event precedes that EOS, so that no encoder finishes a partial result as if it were complete.
namespace sig {

constexpr const char* kFailureEvent = "sig-failure";

inline GstEvent* new_failure_event() {
  return gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty(kFailureEvent));
}

}  // namespace sig
