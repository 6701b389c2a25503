#pragma once

#include "kernels/resample/resample_options.h"
#include "kernels/run/stream.h"

namespace sig {

// Returns the Stream of `resample`. It resamples the rows as one series or, if they have a key, by groups.
std::unique_ptr<Stream> make_resampler(const StreamContext& context, Schema input, ResampleOptions options);

}  // namespace sig
