#pragma once

#include <vector>

#include "elements/core/element.h"

namespace sig {

ElementKind sigalign_kind();
ElementKind sigconvert_kind();
ElementKind sigdeform_kind();
ElementKind sigknn_kind();
ElementKind sigregrid_kind();
ElementKind sigresample_kind();
ElementKind sigtestsrc_kind();

// Every element of the plugin.
std::vector<ElementKind> element_kinds();

}  // namespace sig
