#pragma once

#include "kernels/base/bytes.h"
#include "kernels/plan/polynomials.h"
#include "kernels/plan/sinc.h"

namespace sig {

// Enough pieces and terms to keep the filter's stop band.
Polynomials polynomials_for(const FilterDesign& design, Scalar scalar);
// Returns the table that polynomials_for() describes.
Bytes make_polynomial_weights(const FilterDesign& design, Scalar scalar);

}  // namespace sig
