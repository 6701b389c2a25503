#pragma once

#include <memory>

#include "elements/core/settings.h"
#include "elements/formats/writer.h"

namespace sig::csv {

std::unique_ptr<Writer> make_writer(const Settings& settings, const Format& format,
                                    const WriteContext& context);

}  // namespace sig::csv
