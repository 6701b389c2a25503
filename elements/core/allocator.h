#pragma once

#include <gst/gst.h>

#include "elements/core/handles.h"
#include "kernels/base/bytes.h"

namespace sig {

// Registers a GstAllocator subtype, or returns the existing type of that name. See shared_types.h.
GType register_allocator_type(const char* name, GClassInitFunc init_class, GInstanceInitFunc init_instance);

// Wraps a backend's `allocate` for an allocation query. This is an allocator and not a buffer pool, because a
// file source reads its own block size into a pool's buffers, whatever their size.
Owned<GstAllocator> make_allocator(Allocate allocate);

}  // namespace sig
