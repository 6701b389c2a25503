#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <functional>

#include "elements/core/handles.h"

namespace sig {

enum class PadVerdict : uint8_t { found, look_beyond, dead_end };

// Follows the links from `source` through tees, queues and bins, and returns the first pad that `judge`
// finds, or null. It is for elements that would not answer a query.
Owned<GstPad> find_downstream(GstPad* source, const std::function<PadVerdict(GstPad*)>& judge);

}  // namespace sig
