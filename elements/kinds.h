#pragma once

#include <span>
#include <string>
#include <vector>

#include "elements/core/element.h"

namespace sig {

ElementKind sigalign_kind();
ElementKind sigconvert_kind();
ElementKind sigdeform_kind();
ElementKind sigknn_kind();
ElementKind sigregrid_kind();
ElementKind sigresample_kind();
ElementKind sigscope_kind();
ElementKind sigtestsrc_kind();

// The elements of the plugin that `names` lists, or all if it is empty.
std::vector<ElementKind> element_kinds(std::span<const std::string> names = {});

}  // namespace sig
