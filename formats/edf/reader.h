#pragma once

#include <memory>
#include <vector>

#include "formats/file_format.h"

namespace sig::edf {

std::vector<StreamInfo> list_streams(const Settings& settings, const ReadContext& context);
std::unique_ptr<Reader> make_reader(const Settings& settings, const ReadContext& context);

}  // namespace sig::edf
