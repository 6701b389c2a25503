#pragma once

#include <memory>

#include "elements/core/settings.h"
#include "elements/formats/reader.h"

namespace sig::csv {

std::unique_ptr<Reader> make_reader(const Settings& settings, const ReadContext& context);

}  // namespace sig::csv
