#pragma once

#include <gst/gst.h>

// EOS follows an error, as with stock sources, so that an application waiting on an appsink wakes up. This
// event goes ahead of that EOS, so that no encoder makes part of a result look whole.
namespace sig {

constexpr const char* kFailureEvent = "sig-failure";

inline GstEvent* new_failure_event() {
  return gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty(kFailureEvent));
}

}  // namespace sig
