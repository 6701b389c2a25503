#pragma once

#include "formats/array/array.h"
#include "formats/binary/npy_header.h"

// Reads and writes boxes of the cells in an npy file.
namespace sig {

// `source` must stand at the first cell. One that cannot seek is held in memory from the first jump on, up to
// 256 MiB.
std::unique_ptr<ArraySource> make_npy_source(ByteSource& source, const NpyHeader& header, size_t cell_bytes);

// Writes the header at once. `context.sink` must be able to rewrite it.
std::unique_ptr<ArraySink> make_npy_sink(const Schema& schema, const WriteContext& context);

}  // namespace sig
