#pragma once

#include <gst/gst.h>

#include "elements/core/handles.h"
#include "kernels/base/bytes.h"

namespace sig {

// The type of allocator with this name. A program that holds the elements itself may load the plugin as well,
// so it may be known already.
GType register_allocator_type(const char* name, GClassInitFunc init_class, GInstanceInitFunc init_instance);

// Offers a backend's memory to the elements upstream. It is an allocator and not a pool, because a file
// source reads its own block size into a pool's buffers whatever their size.
Owned<GstAllocator> make_allocator(Allocate allocate);

}  // namespace sig
