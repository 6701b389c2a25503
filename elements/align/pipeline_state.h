#pragma once

#include <gst/gst.h>

#include <optional>

#include "kernels/align/pipeline_clock.h"

// What sigalign reads of its pipeline's clock and state.
namespace sig {

// Reads the running time and the clock of arrival stamps together. See CommonClock::Read. A reading that
// `is_needed` waits up to `patience` seconds for the element to play, and else takes it to start now.
std::optional<PipelineClock::Reading> read_clocks(GstElement* element, bool is_needed, double patience);

// Whether the element is in a paused pipeline with live sources, which then send nothing.
bool has_paused_sources(GstElement* element);

}  // namespace sig
