#include "elements/kinds.h"

namespace sig {

std::vector<ElementKind> element_kinds() {
  std::vector<ElementKind> kinds;
  return kinds;
}

}  // namespace sig
