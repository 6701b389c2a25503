#pragma once

#include <optional>

#include "kernels/align/input_description.h"
#include "kernels/base/rows.h"

namespace sig {

// Converts an input's times to the Aligner's ticks, and adds its `time-offset`.
class Retimer {
 public:
  // Throws Error if the input has no times.
  Retimer(const InputDescription& input, int tick_exp);

  // Changes the input's offset. The stamps up to the converted time `hinge`, if given, stay as they were, and
  // later ones still rise: until they have reached a smaller offset, their steps shrink to a quarter.
  void move(const InputDescription& input, std::optional<int64_t> hinge);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  // Throws Error for a time that does not fit 64 bits.
  [[nodiscard]] Rows convert(Rows rows) const;

 private:
  struct Hinge {
    Int128 given;  // In the Aligner's ticks, with no offset.
    int64_t moved;
  };

  [[nodiscard]] Int128 moved(Int128 time) const;

  Schema schema_;
  Rational scale_;      // The Aligner's ticks in one of the input's.
  int64_t offset_ = 0;  // In the Aligner's ticks.
  std::optional<Hinge> hinge_;
};

}  // namespace sig
