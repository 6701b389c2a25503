#pragma once

#include <gst/gst.h>

#include "elements/core/handles.h"
#include "kernels/base/rows.h"

namespace sig {

// Memory and buffers as Bytes and back, with no copy. Mapping several memory blocks joins them.
Bytes map_bytes(Owned<GstBuffer> buffer);
GstMemory* wrap_bytes(const Bytes& bytes);

// Writable memory from `allocator` (null: ordinary memory), aligned to 64 bytes.
Bytes allocate_from(GstAllocator* allocator, size_t size);

// The rows of a buffer. `next_offset` numbers them where the buffer does not.
// Throws Error if the buffer does not hold whole rows of `schema`.
// With `keeps_device`, values that are on a GPU stay there.
Rows to_rows(const Schema& schema, GstBuffer* buffer, int64_t next_offset, bool keeps_device = false);

// Times and values become a memory block each. Carried cells and line numbers travel as a meta,
// so that a file sink or an application gets nothing but what the caps describe.
Owned<GstBuffer> to_buffer(const Rows& rows);

}  // namespace sig
