#pragma once

#include <gst/gst.h>

#include <optional>

#include "elements/core/handles.h"
#include "formats/io/read_hint.h"
#include "kernels/base/diagnostic.h"

namespace sig {

// Custom queries between sig elements. Each is a struct with a constant `kName`. The query carries a pointer
// to the sender's struct, and the element that answers writes into that struct.

// Sends `question` to the peer of `pad`, and returns whether an element answered.
template <class Question>
bool ask_peer(GstPad* pad, Question& question) {
  GstStructure* fields = gst_structure_new(Question::kName, "question", G_TYPE_POINTER, &question, nullptr);
  return gst_pad_peer_query(pad, own(gst_query_new_custom(GST_QUERY_CUSTOM, fields)).get()) != FALSE;
}

// Returns the struct that `query` carries, or null if the query is of another kind.
template <class Question>
Question* parse_query(GstQuery* query) {
  const GstStructure* fields = gst_query_get_structure(query);
  gpointer question = nullptr;
  if (fields != nullptr && gst_structure_has_name(fields, Question::kName))
    gst_structure_get(fields, "question", G_TYPE_POINTER, &question, nullptr);
  return static_cast<Question*>(question);
}

// A parser asks downstream what its rows are for, so that a launch line needs no property to say so.
struct HintsQuery {
  static constexpr const char* kName = "sig-hints";
  ReadHint hint = ReadHint::table;
  bool dejitters = false;            // Whether `dejitter` will fit a line through the timestamps.
  std::optional<int64_t> axis = {};  // As in ReadContext.
};

// Asks downstream whether the rows go to an audio file. Only its encoder answers.
struct AudioFileQuery {
  static constexpr const char* kName = "sig-audio-file";
  int bits = 0;  // The most that an integer sample has there.
};

// A pipe that ends with no rows is an error, unless other inputs can continue without it. Only sigalign can
// tell, so the parser sends the error downstream first. An element that answers must report the error.
struct NoRowsQuery {
  static constexpr const char* kName = "sig-no-rows";
  Diagnostic cause;
};

// Asks upstream for the input's name. The command answers for an fdsrc, which knows only a descriptor.
struct NameQuery {
  static constexpr const char* kName = "sig-name";
  std::string name;
};

}  // namespace sig
