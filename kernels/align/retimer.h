#pragma once

#include "kernels/align/input_description.h"
#include "kernels/base/rows.h"

namespace sig {

// Converts an input's times to the Aligner's ticks, and adds its `time-offset`.
class Retimer {
 public:
  // Throws Error if the input has no times.
  Retimer(const InputDescription& input, int tick_exp);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  // Throws Error for a time that does not fit 64 bits.
  [[nodiscard]] Rows convert(Rows rows) const;

 private:
  Schema schema_;
  Rational scale_;      // The Aligner's ticks in one of the input's.
  int64_t offset_ = 0;  // In the Aligner's ticks.
};

}  // namespace sig
