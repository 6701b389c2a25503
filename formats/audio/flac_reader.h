#pragma once

#include <memory>

#include "formats/io/reader.h"

namespace sig {

std::unique_ptr<Reader> make_flac_reader(const ReadContext& context);

}  // namespace sig
