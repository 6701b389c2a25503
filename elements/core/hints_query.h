#pragma once

#include <gst/gst.h>

#include "elements/core/handles.h"
#include "formats/io/read_hint.h"

// A parser asks downstream what its rows are for, so that a launch line needs no property to say so.
namespace sig {

constexpr const char* kPurposeQuery = "sig-purpose";

inline ReadHint ask_purpose(GstPad* source_pad) {
  const auto query = own(gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(kPurposeQuery)));
  auto hint = static_cast<gint>(ReadHint::table);
  if (gst_pad_peer_query(source_pad, query.get())) {
    gst_structure_get_int(gst_query_get_structure(query.get()), "purpose", &hint);
  }
  return static_cast<ReadHint>(hint);
}

// Whether the element that answers fits a line through the stamps.
inline bool ask_if_dejittered(GstPad* source_pad) {
  const auto query = own(gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(kPurposeQuery)));
  gboolean dejitters = FALSE;
  if (gst_pad_peer_query(source_pad, query.get())) {
    gst_structure_get_boolean(gst_query_get_structure(query.get()), "dejitters", &dejitters);
  }
  return dejitters != FALSE;
}

// Returns whether `query` was that question.
inline bool answer_purpose(GstQuery* query, ReadHint hint, bool dejitters = false) {
  const GstStructure* asked = gst_query_get_structure(query);
  if (asked == nullptr || !gst_structure_has_name(asked, kPurposeQuery)) return false;
  gst_structure_set(gst_query_writable_structure(query), "purpose", G_TYPE_INT, static_cast<gint>(hint),
                    "dejitters", G_TYPE_BOOLEAN, dejitters, nullptr);
  return true;
}

}  // namespace sig
