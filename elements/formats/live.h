#pragma once

#include <gst/gst.h>

#include "elements/formats/pad_source.h"
#include "formats/io/reader.h"

namespace sig {

// Whether the bytes that reach `sink_pad` come from a live element, a pipe, a terminal, a device or a socket.
// Upstream must have started.
bool upstream_is_live(GstPad* sink_pad);
// Whether the bytes come from a pipe, which may carry either a whole file or a sensor's output.
bool upstream_is_pipe(GstPad* sink_pad);
Link upstream_link(GstPad* sink_pad);

// Whether the source has `do-timestamp` set, with which it gives a PTS to each buffer once it is PLAYING.
bool upstream_stamps_buffers(GstPad* sink_pad);

// The buffer's PTS and duration in running time, if it has a PTS.
std::optional<PadSource::Times> capture_times(const GstSegment& segment, const GstBuffer* buffer);

// Answers a parser's LATENCY query. fdsrc and tcpclientsrc never report being live, so sinks would ignore the
// latency downstream. The parser adds `own_latency`, and its queue sets no maximum.
bool answer_latency(GstPad* sink_pad, bool is_live, GstClockTime own_latency, GstQuery* query);

// An EOS event that marks the input as cut off, so that a parser drops an unfinished last line.
GstEvent* new_interrupt_event();
bool is_interrupt(GstEvent* eos);

}  // namespace sig
