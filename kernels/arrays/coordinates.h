#pragma once

#include "kernels/arrays/array.h"
#include "kernels/base/error.h"

namespace sig {

// `name` is for the message: "the queries".
inline void check_real(const Array& coordinates, const char* name) {
  if (coordinates.type.parts > 1) throw Error("{} must be real, and not {}", name, coordinates.type.name());
}

}  // namespace sig
