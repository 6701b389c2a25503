#pragma once

#include <gst/gst.h>

#include "kernels/base/bytes.h"

// GstMemory for values that stay on a GPU between two elements. Any other element can still map the memory,
// which downloads the values, so there is no caps feature to negotiate.
namespace sig {

// The defaults describe values on their way from one element to the next.
struct DeviceState {
  bool may_have_missing = false;
  std::function<void()> wait_until_written = {};  // Set if a CUDA stream may still be writing the values.
};

GstMemory* wrap_device_bytes(const Bytes& bytes, DeviceState state);
// Returns the buffer's last block once it is written, or empty Bytes if it is not from wrap_device_bytes().
Bytes device_bytes_of(GstBuffer* buffer);
bool may_have_missing_on_device(GstBuffer* buffer);

// Tells an allocation query that values may stay on this GPU. A tee forwards only what all branches offer.
void offer_device(GstQuery* query, int device);
bool offers_device(GstQuery* query, int device);
// Adds that they may stay there even if they have missing cells.
void offer_missing_on_device(GstQuery* query);
bool offers_missing_on_device(GstQuery* query);

}  // namespace sig
