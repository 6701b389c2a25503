#pragma once

#include "elements/core/handles.h"
#include "kernels/base/stats.h"

// The read-only property `stats`.
namespace sig {

GParamSpec* stats_spec();
Owned<GstStructure> to_structure(const Stats& stats);

// Rounds up, so that a latency is never too short.
GstClockTime to_clock_time(double seconds);

}  // namespace sig
