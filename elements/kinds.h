#pragma once

#include <vector>

#include "elements/core/element.h"

namespace sig {

// Every element of the plugin.
std::vector<ElementKind> element_kinds();

}  // namespace sig
