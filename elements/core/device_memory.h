#pragma once

#include <gst/gst.h>

#include "kernels/base/bytes.h"

// GstMemory for values that stay on a GPU between two elements. Any other element can still map the memory,
// which downloads the values, so there is no caps feature to negotiate.
namespace sig {

GstMemory* wrap_device_bytes(const Bytes& bytes);
// Returns empty Bytes unless `memory` came from wrap_device_bytes().
Bytes device_bytes_of(GstMemory* memory);

// Tells an allocation query that values may stay on this GPU. A tee forwards only what all branches offer.
void offer_device(GstQuery* query, int device);
bool offers_device(GstQuery* query, int device);

}  // namespace sig
