#pragma once

#include <functional>
#include <memory>

#include "kernels/run/stream.h"

namespace sig {

// Runs a new stream on each part of an array (see ArrayLayout). A column is another signal in each part, so
// what a resampler has learnt of it, such as its usual step, must not carry over. Like warnings are merged.
std::unique_ptr<Stream> make_part_by_part(const StreamContext& context,
                                          std::function<std::unique_ptr<Stream>(const StreamContext&)> make);

}  // namespace sig
