#pragma once

#include <vector>

#include "elements/core/element.h"

namespace sig {

ElementKind sigtestsrc_kind();

// Every element of the plugin.
std::vector<ElementKind> element_kinds();

}  // namespace sig
