#pragma once

#include <memory>
#include <string>

#include "formats/io/reader.h"
#include "kernels/base/settings.h"

namespace sig::arrow {

// Reads a file of `format`, "parquet" or "arrow", through gst-sig-arrow.
std::unique_ptr<Reader> make_helper_reader(const std::string& format, const Settings& settings,
                                           const ReadContext& context);

}  // namespace sig::arrow
