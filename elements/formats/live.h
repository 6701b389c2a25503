#pragma once

#include <gst/gst.h>

#include "elements/formats/reader.h"

namespace sig {

// Whether the bytes that reach `sink_pad` come from a live element, a pipe, a terminal, a device or a socket.
// Upstream must have started.
bool upstream_is_live(GstPad* sink_pad);
Link upstream_link(GstPad* sink_pad);

// An end of the stream that the sender did not choose, so that a parser drops an unfinished line.
GstEvent* new_interrupt_event();
bool is_interrupt(GstEvent* eos);

}  // namespace sig
