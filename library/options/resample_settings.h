#pragma once

#include "kernels/base/settings.h"
#include "kernels/resample/resample_options.h"

// The properties that sigresample and sigalign share.
namespace sig {

// `auto_method` says what method=auto is.
std::vector<Property> resample_properties(const std::string& auto_method);

// All that does not depend on the input. Throws UsageError.
ResampleOptions parse_resample_options(const Settings& settings, Method method);

// Adds the columns' methods and the bounds, which are read in the terms of `input`.
void fit_resample_options(const Settings& settings, const Schema& input, ResampleOptions& options);

}  // namespace sig
