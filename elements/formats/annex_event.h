#pragma once

#include <gst/gst.h>

#include "elements/core/annex.h"
#include "elements/core/buffer.h"
#include "kernels/base/error.h"

// An annex travels as a serialized event, which the elements between parser and encoder need not know.
namespace sig {

constexpr const char* kAnnexEvent = "sig-annex";

inline GstEvent* new_annex_event(const Annex& annex) {
  const auto buffer = own(gst_buffer_new());
  gst_buffer_append_memory(buffer.get(), wrap_bytes(annex.bytes));
  return gst_event_new_custom(
      GST_EVENT_CUSTOM_DOWNSTREAM,
      gst_structure_new(kAnnexEvent, "place", G_TYPE_INT, static_cast<gint>(annex.place), "bytes",
                        GST_TYPE_BUFFER, buffer.get(), nullptr));
}

inline Annex annex_of(GstEvent* event) {
  gint place = 0;
  GstBuffer* buffer = nullptr;
  if (!gst_structure_get(gst_event_get_structure(event), "place", G_TYPE_INT, &place, "bytes",
                         GST_TYPE_BUFFER, &buffer, nullptr)) {
    throw Error("the event {} is damaged", kAnnexEvent);
  }
  return Annex{static_cast<Annex::Place>(place), map_bytes(own(buffer))};
}

}  // namespace sig
