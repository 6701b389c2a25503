#pragma once

#include "kernels/base/settings.h"
#include "kernels/resample/resample_options.h"

// The properties that sigresample and sigalign share.
namespace sig {

// `auto_method` says what method=auto is.
std::vector<Property> resample_properties(const std::string& auto_method);

// Parses the options that do not depend on the input. Throws UsageError.
ResampleOptions parse_resample_options(const Settings& settings, Method method);

// Parses `column-method`, `start` and `end`, which need the column names and time unit of `input`.
void fit_resample_options(const Settings& settings, const Schema& input, ResampleOptions& options);

}  // namespace sig
