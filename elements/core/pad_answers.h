#pragma once

#include <gst/gst.h>

#include "elements/core/handles.h"

namespace sig {

// The error for a buffer that comes before any caps.
constexpr const char* kNoCaps =
    "the data has no caps; put a parser such as sigcsvparse first, or give application/x-signal caps";

// Answers a caps query with `caps`, intersected with the query's filter.
inline void answer_with_caps(GstQuery* query, Owned<GstCaps> caps) {
  GstCaps* filter = nullptr;
  gst_query_parse_caps(query, &filter);
  if (filter != nullptr) caps = own(gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST));
  gst_query_set_caps_result(query, caps.get());
}

// Replaces GStreamer 1.22's handler, which reads the current caps unreferenced while the pad may drop them.
inline void answer_fixed_caps(GstPad* pad, GstQuery* query) {
  auto caps = own(gst_pad_get_current_caps(pad));
  answer_with_caps(query, caps ? std::move(caps) : own(gst_pad_get_pad_template_caps(pad)));
}

// The flow to return for an event that is refused because the stream has stopped with `flow`. GStreamer
// treats a plain refusal as a failure. A flush must be reported as such, so that the event is sent again.
inline GstFlowReturn flow_for_refused_event(GstEventType type, GstFlowReturn flow) {
  if (flow == GST_FLOW_FLUSHING) return flow;
  return type == GST_EVENT_CAPS ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_ERROR;
}

}  // namespace sig
