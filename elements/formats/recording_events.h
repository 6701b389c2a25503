#pragma once

#include <gst/gst.h>

// What parsers and encoders tell an application that records live rows to a file.
namespace sig {

// An element message from a parser: its input is a file, even if it comes through a pipe.
constexpr const char* kReadsFileMessage = "sig-reads-file";

// A serialized event from an encoder: the bytes before it hold the first rows of a live stream.
constexpr const char* kRecordingEvent = "sig-recording";

// A query from an encoder whose live rows have changed their columns. The current file is finished and
// drained. An application that answers must first have opened a new file.
constexpr const char* kNextFileQuery = "sig-next-file";

inline bool is_next_file_query(GstQuery* query) {
  const GstStructure* fields = gst_query_get_structure(query);
  return fields != nullptr && gst_structure_has_name(fields, kNextFileQuery);
}

}  // namespace sig
