#pragma once

#include <memory>

#include "kernels/run/stream.h"

namespace sig {

// Converts rows to `type` for audio output, which needs an integer rate and has no timestamps. Stamped rows
// are held until their rate is known. Throws Error for rows that are not evenly spaced at such a rate.
std::unique_ptr<Stream> make_even_rows(const StreamContext& context, const Schema& input, SampleType type);

}  // namespace sig
