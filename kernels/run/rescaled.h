#pragma once

#include "kernels/plan/strided_copy.h"
#include "kernels/run/stream.h"

namespace sig {

// The range of a sample type's signals: centre ± half. Floats have ±1.
struct FullScale {
  // With `is_24_bit`, i32 holds 24-bit audio.
  FullScale(Scalar scalar, bool is_24_bit);

  // Maps this range onto `other`. The factor is a power of two, so the product is exact.
  [[nodiscard]] Scaling onto(const FullScale& other) const {
    return {other.half / half, other.centre - centre * other.half / half};
  }

  double centre = 0;
  double half = 1;
};

// Maps the full scale `from` of the input onto `to`, in floats, and feeds that to the stream that `make`
// returns for the new schema. `output` is the scalar that the results will have.
std::unique_ptr<Stream> make_rescaled(const StreamContext& context, Schema input, FullScale from,
                                      FullScale to, Scalar output,
                                      const std::function<std::unique_ptr<Stream>(const Schema&)>& make);

}  // namespace sig
