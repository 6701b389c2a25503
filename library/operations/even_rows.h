#pragma once

#include <memory>

#include "kernels/run/stream.h"

namespace sig {

// Converts rows to `type` on their way to becoming audio, which has a whole rate and no times. Stamped rows
// are held back until their rate is known. Throws Error for rows that are not evenly spaced at such a rate.
std::unique_ptr<Stream> make_even_rows(const StreamContext& context, const Schema& input, SampleType type);

}  // namespace sig
