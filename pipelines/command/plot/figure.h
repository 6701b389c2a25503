#pragma once

#include <deque>

#include "pipelines/command/plot/trace_set.h"

namespace sig::command {

// One panel of the plot. `traces` has an entry for each recording, null if it has no trace here.
struct Panel {
  std::string title;
  std::vector<const Envelope*> traces;
};

// Groups traces into panels by name. Unnamed traces are grouped by position.
std::vector<Panel> arrange(const std::deque<TraceSet>& trace_sets);

// Returns the bytes of the PNG or SVG file. All recordings must have the same kind of axis.
std::string draw(const std::deque<TraceSet>& trace_sets, const std::vector<Panel>& panels, bool is_svg);

}  // namespace sig::command
