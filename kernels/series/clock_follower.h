#pragma once

#include <memory>

#include "kernels/resample/resample_options.h"
#include "kernels/run/stream.h"

namespace sig {

// Returns the Stream of `resample` with `follow-clock`. It stretches regular rows so that they keep to their
// PTS, and then resamples them as `options` say. Throws Error if the rows are not regular.
std::unique_ptr<Stream> make_clock_follower(const StreamContext& context, Schema input,
                                            ResampleOptions options);

}  // namespace sig
