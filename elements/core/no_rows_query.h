#pragma once

#include <gst/gst.h>

#include <optional>
#include <string>

#include "elements/core/handles.h"

// A pipe that ends with no rows is an error, unless other inputs go on without it. Only the element that
// joins them can tell, so the parser offers it the error before posting it.
namespace sig {

constexpr const char* kNoRowsQuery = "sig-no-rows";

// Returns whether downstream has taken over the reporting of `cause`.
inline bool offer_no_rows(GstPad* source_pad, const char* cause) {
  GstStructure* fields = gst_structure_new(kNoRowsQuery, "cause", G_TYPE_STRING,
                                           own(g_utf8_make_valid(cause, -1)).get(), nullptr);
  return gst_pad_peer_query(source_pad, own(gst_query_new_custom(GST_QUERY_CUSTOM, fields)).get()) != FALSE;
}

// The cause, if `query` is that offer.
inline std::optional<std::string> no_rows_cause(GstQuery* query) {
  const GstStructure* fields = gst_query_get_structure(query);
  if (fields == nullptr || !gst_structure_has_name(fields, kNoRowsQuery)) return std::nullopt;
  return gst_structure_get_string(fields, "cause");
}

}  // namespace sig
