#pragma once

#include <memory>

#include "formats/io/reader.h"
#include "kernels/base/settings.h"

namespace sig::csv {

std::unique_ptr<Reader> make_reader(const Settings& settings, const ReadContext& context);

}  // namespace sig::csv
