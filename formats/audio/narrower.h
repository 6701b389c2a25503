#pragma once

#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

namespace sig {

// Converts i32 rows to 24-bit samples. Values out of range are clipped if the input was 24-bit audio. For any
// other input, they throw Error.
class Narrower {
 public:
  // Each sample takes `sample_bytes`, which is 3 or 4, in native byte order.
  Bytes narrow(const Schema& schema, const Rows& rows, size_t sample_bytes);
  // Warns of the samples that were clipped since the last call.
  void report(Reporter& reporter);

 private:
  uint64_t clipped_ = 0;
};

}  // namespace sig
