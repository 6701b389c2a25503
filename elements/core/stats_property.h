#pragma once

#include "elements/core/handles.h"
#include "kernels/base/stats.h"

// The read-only property `stats`.
namespace sig {

GParamSpec* stats_spec();
Owned<GstStructure> to_structure(const Stats& stats);

}  // namespace sig
