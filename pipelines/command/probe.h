#pragma once

#include <gst/gst.h>

#include <functional>

namespace sig::command {

using Probe = std::function<GstPadProbeReturn(GstPadProbeInfo*)>;

// Adds a pad probe for a mask of GstPadProbeType. An exception from `probe` is posted as an error, and stops
// the stream at that buffer or the next.
void add_probe(GstPad* pad, unsigned types, Probe probe);

}  // namespace sig::command
