#pragma once

#include <cstdint>

#include "kernels/base/bytes.h"

namespace sig {

// A piece of a file that is no row, such as some faces of a mesh, on its way from a reader to a writer of the
// same format. Pieces and rows keep their order.
struct PassthroughChunk {
  enum class Place : uint8_t {
    before,  // Ahead of all rows.
    within,  // What the next rows hold besides their columns.
    after,
  };
  Place place = Place::after;
  Bytes bytes;
};

// Keys of Schema::notes.
// What the chunks of a stream hold, for the warning that they are lost.
constexpr const char* kChunkStyle = "annex";
// Set once the rows are no longer those that the chunks refer to.
constexpr const char* kNewRowsStyle = "new-rows";
// "file" while a file's columns each have a type of their own, and "asked" after --output-type.
constexpr const char* kTypesStyle = "types";

}  // namespace sig
