#pragma once

#include <gst/gst.h>

#include <string>

#include "kernels/base/settings.h"
#include "kernels/base/stats.h"

// The type of sigalign's sink pads, which have properties of their own.
namespace sig {

GType align_pad_type();

// Thread-safe.
Settings pad_settings(GstPad* pad);
void set_pad_stats(GstPad* pad, const Stats& stats);

// Makes the pads of an element its children, so that a launch line can say sink_1::time-offset=5ms.
void add_child_proxy(GType element_type);

}  // namespace sig
