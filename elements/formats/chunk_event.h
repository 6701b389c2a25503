#pragma once

#include <gst/gst.h>

#include "elements/core/buffer.h"
#include "formats/io/passthrough_chunk.h"
#include "kernels/base/error.h"

// A passthrough chunk travels as a serialized event, which the elements between parser and encoder need not
// know.
namespace sig {

constexpr const char* kChunkEvent = "sig-annex";

inline GstEvent* new_chunk_event(const PassthroughChunk& chunk) {
  const auto buffer = own(gst_buffer_new());
  gst_buffer_append_memory(buffer.get(), wrap_bytes(chunk.bytes));
  return gst_event_new_custom(
      GST_EVENT_CUSTOM_DOWNSTREAM,
      gst_structure_new(kChunkEvent, "place", G_TYPE_INT, static_cast<gint>(chunk.place), "bytes",
                        GST_TYPE_BUFFER, buffer.get(), nullptr));
}

inline PassthroughChunk chunk_of(GstEvent* event) {
  gint place = 0;
  GstBuffer* buffer = nullptr;
  if (!gst_structure_get(gst_event_get_structure(event), "place", G_TYPE_INT, &place, "bytes",
                         GST_TYPE_BUFFER, &buffer, nullptr)) {
    throw Error("the event {} is damaged", kChunkEvent);
  }
  return PassthroughChunk{static_cast<PassthroughChunk::Place>(place), map_bytes(own(buffer))};
}

}  // namespace sig
