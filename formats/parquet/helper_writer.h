#pragma once

#include <memory>
#include <string>

#include "formats/io/writer.h"

namespace sig::arrow {

// Writes a file of `format`, "parquet" or "arrow", through gst-sig-arrow.
std::unique_ptr<Writer> make_helper_writer(const std::string& format, const Schema& schema,
                                           const WriteContext& context);

}  // namespace sig::arrow
