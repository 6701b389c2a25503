#pragma once

#include <gst/gst.h>

#include <optional>
#include <string>

#include "kernels/base/schema.h"
#include "kernels/base/settings.h"

// What a sink pad can learn of the elements that feed it.
namespace sig {

// The file's path as the user is likely to have typed it, or else the URI.
std::optional<std::string> upstream_name(GstPad* sink);

// Adds to the answer that upstream gave to a LATENCY query.
void add_latency(GstQuery* query, GstClockTime latency);

// The property `live`, and whether rows of `schema` that come in at `sink` are live by it.
Property live_property();
bool is_live(const Settings& settings, const Schema& schema, GstPad* sink);

}  // namespace sig
