#pragma once

#include <gst/gst.h>

#include <optional>
#include <string>

#include "kernels/base/schema.h"
#include "kernels/base/settings.h"

// Queries from a sink pad to the elements upstream.
namespace sig {

// Returns the input's name: its path, relative if it is below the working directory, or else its URI.
std::optional<std::string> upstream_name(GstPad* sink);

// Adds `latency` to upstream's answer to a LATENCY query.
void add_latency(GstQuery* query, GstClockTime latency);

// The property `live`, and its effective value. `auto` is true if upstream or `schema` is live.
Property live_property();
bool is_live(const Settings& settings, const Schema& schema, GstPad* sink);

}  // namespace sig
