#pragma once

#include <deque>

#include "pipelines/command/plot/recording.h"

namespace sig::command {

// The traces that share a panel, by their recordings. Null where a recording has none.
struct Panel {
  std::string title;
  std::vector<const Envelope*> traces;
};

// Traces of one name share a panel. Those with no name go by their place.
std::vector<Panel> arrange(const std::deque<Recording>& recordings);

// The file's bytes. The recordings have one kind of axis.
std::string draw(const std::deque<Recording>& recordings, const std::vector<Panel>& panels, bool is_svg);

}  // namespace sig::command
