#pragma once

#include "kernels/base/settings.h"
#include "kernels/resample/resample_options.h"

// The properties that sigresample and sigalign share.
namespace sig {

std::vector<Property> resample_properties();

// Parses the options that do not depend on the input. Throws UsageError.
ResampleOptions parse_resample_options(const Settings& settings);

// Each sets one option from its text, and throws UsageError if that is wrong.
void set_method(const std::string& text, ResampleOptions& options);
void set_max_gap(const std::string& text, ResampleOptions& options);

// Parses the options that need the columns or the time axis of `input`, such as `start` and calendar steps.
void fit_resample_options(const Settings& settings, const Schema& input, ResampleOptions& options);

}  // namespace sig
