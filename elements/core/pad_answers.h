#pragma once

#include <gst/gst.h>

#include "elements/core/handles.h"

namespace sig {

// The error for a buffer that comes before any caps.
constexpr const char* kNoCaps =
    "the data has no caps; put a parser such as sigcsvparse first, or give application/x-signal caps";

// Answers a caps query with those of `caps` that pass its filter.
inline void answer_with_caps(GstQuery* query, Owned<GstCaps> caps) {
  GstCaps* filter = nullptr;
  gst_query_parse_caps(query, &filter);
  if (filter != nullptr) caps = own(gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST));
  gst_query_set_caps_result(query, caps.get());
}

// GStreamer 1.22's own answer reads the current caps with no reference, while the pad may drop them.
inline void answer_fixed_caps(GstPad* pad, GstQuery* query) {
  auto caps = own(gst_pad_get_current_caps(pad));
  answer_with_caps(query, caps ? std::move(caps) : own(gst_pad_get_pad_template_caps(pad)));
}

// What upstream is told of an event that is refused because the stream has stopped for `flow`. GStreamer
// takes a plain refusal for a failure, which a flush or a stop downstream is not; after those, the event
// comes again.
inline GstFlowReturn refusal_of(GstEventType type, GstFlowReturn flow) {
  if (flow == GST_FLOW_FLUSHING) return flow;
  return type == GST_EVENT_CAPS ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_ERROR;
}

}  // namespace sig
