#pragma once

#include <gst/gst.h>

// gdppay drops a buffer's metadata, but records events. So on the way to it, the text and other side data of
// each buffer also travel as a serialized event just ahead of the buffer, whose own bytes stay as they are.
namespace sig {

// Pushes that event if `buffer` has side data and `source` leads to a gdppay.
void push_side_event(GstPad* source, GstBuffer* buffer);

// Makes a sink pad turn such events back into metadata, before its element sees them.
void take_side_events(GstPad* sink);

}  // namespace sig
