#pragma once

#include "formats/file_format.h"

// The vertices are the rows. All else goes from reader to writer as passthrough chunks, in the file's own
// encoding: other elements record by record, and each list of a vertex as its bytes or as a line of text.
namespace sig {

FileFormat ply_format();

namespace ply {
std::unique_ptr<Writer> make_writer(const Settings& settings, const Schema& schema,
                                    const WriteContext& context);
}

}  // namespace sig
