#pragma once

#include <gst/gst.h>

namespace sig {

// Whether the bytes that reach `sink_pad` come from a live element, a pipe, a terminal, a device or a socket.
// Upstream must have started.
bool upstream_is_live(GstPad* sink_pad);

}  // namespace sig
