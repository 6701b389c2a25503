#pragma once

#include <gst/gst.h>

#include "elements/core/device_memory.h"
#include "elements/core/handles.h"
#include "kernels/base/rows.h"

namespace sig {

// Conversions to and from Bytes. map_bytes() copies only a buffer that is pooled or has several blocks.
Bytes map_bytes(Owned<GstBuffer> buffer);
GstMemory* wrap_bytes(const Bytes& bytes, const DeviceState& state = {});

// Writable memory from `allocator` (null: ordinary memory), aligned to 64 bytes.
Bytes allocate_from(GstAllocator* allocator, size_t size);

// Reads a buffer as rows; throws Error unless it holds whole rows of `schema`. `next_offset` numbers the
// first row if the buffer has no row offset. With `keeps_device`, values on a GPU are not downloaded.
Rows to_rows(const Schema& schema, GstBuffer* buffer, int64_t next_offset, bool keeps_device = false);

// Timestamps and values become one memory block each. Carried cells, line numbers and residuals travel as a
// GstMeta, so that a file sink or an application gets only the bytes that the caps describe.
Owned<GstBuffer> to_buffer(const Rows& rows, const DeviceState& state = {});

// That meta: the members of Rows that the caps do not describe. side_data_of() returns null if there is none.
void add_side_data(GstBuffer* buffer, const Rows& rows);
const Rows* side_data_of(GstBuffer* buffer);

}  // namespace sig
