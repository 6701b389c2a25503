#pragma once

#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

namespace sig {

// Turns i32 rows into 24-bit samples. Rows that were 24-bit audio saturate like any integers. Other rows were
// never meant to lose bits, so for them a value out of range is an Error.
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
