#pragma once

#include <gst/gst.h>

#include "formats/io/reader.h"

namespace sig {

// Whether the bytes that reach `sink_pad` come from a live element, a pipe, a terminal, a device or a socket.
// Upstream must have started.
bool upstream_is_live(GstPad* sink_pad);
// Whether they come from a pipe, which may carry a whole file as well as a sensor.
bool upstream_is_pipe(GstPad* sink_pad);
Link upstream_link(GstPad* sink_pad);

// By the buffer's PTS, else by the element's clock. 0 while that clock stands still.
int64_t running_time_at_arrival(GstElement* element, const GstSegment& segment, const GstBuffer* buffer);

// For a parser. fdsrc and tcpclientsrc deny being live, and then no sink would allow for the latency of what
// follows. A row leaves as it comes, and the parser's queue has no limit in time.
bool answer_latency(GstPad* sink_pad, bool is_live, GstQuery* query);

// An end of the stream that the sender did not choose, so that a parser drops an unfinished line.
GstEvent* new_interrupt_event();
bool is_interrupt(GstEvent* eos);

}  // namespace sig
