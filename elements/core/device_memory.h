#pragma once

#include <gst/gst.h>

#include "kernels/base/bytes.h"

// Values that stay on a GPU between two elements. Any other element can still map the memory, which downloads
// it, so there is no caps feature to negotiate.
namespace sig {

GstMemory* wrap_device_bytes(const Bytes& bytes);
// Empty if `memory` is of another kind.
Bytes device_bytes_of(GstMemory* memory);

// Answers an allocation query: values may stay on this GPU. A tee passes that on only if all its branches say
// so.
void offer_device(GstQuery* query, int device);
bool offers_device(GstQuery* query, int device);

}  // namespace sig
