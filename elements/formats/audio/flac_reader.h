#pragma once

#include <memory>

#include "elements/formats/reader.h"

namespace sig {

std::unique_ptr<Reader> make_flac_reader(const ReadContext& context);

}  // namespace sig
