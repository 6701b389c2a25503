#pragma once

#include "kernels/base/error.h"

namespace sig {

// Its advice is for rows that come from the host. A caller whose rows must stay on the GPU gives its own.
class OutOfDeviceMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace sig
