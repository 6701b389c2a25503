#pragma once

#include "kernels/base/settings.h"
#include "kernels/methods/method.h"

namespace sig {

// The property `method`, with "auto" before the methods for `use`. `auto_help` says what "auto" selects.
Property method_property(const std::string& auto_help, Use use);

Property ends_property();

}  // namespace sig
