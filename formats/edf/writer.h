#pragma once

#include <memory>

#include "formats/io/writer.h"

namespace sig::edf {

// Throws Error unless the rows come from an EDF or BDF file, whose header gives the ranges of their columns.
std::unique_ptr<Writer> make_writer(bool is_bdf, const Schema& schema, const WriteContext& context);

}  // namespace sig::edf
