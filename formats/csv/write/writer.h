#pragma once

#include <memory>

#include "formats/io/writer.h"
#include "kernels/base/settings.h"

namespace sig::csv {

std::unique_ptr<Writer> make_writer(const Settings& settings, const Schema& schema,
                                    const WriteContext& context);

// Writes each row as a JSON object on a line.
std::unique_ptr<Writer> make_json_writer(const Settings& settings, const Schema& schema,
                                         const WriteContext& context);

}  // namespace sig::csv
