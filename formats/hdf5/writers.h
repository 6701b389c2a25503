#pragma once

#include <memory>

#include "formats/io/writer.h"

namespace sig::hdf5 {

// Writes a NetCDF variable for each column.
std::unique_ptr<Writer> write_table(const Schema& schema, const WriteContext& context);

// Writes one dataset, with any coordinates that it had.
std::unique_ptr<Writer> write_array(const Schema& schema, const WriteContext& context);

}  // namespace sig::hdf5
