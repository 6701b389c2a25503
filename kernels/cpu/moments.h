#pragma once

#include <span>

#include "kernels/plan/curve.h"

namespace sig::cpu {

// The moments of a signal with no gap. `steps` lie between its knots; values and moments have `rule.parts`
// numbers for each knot.
void solve_moments(std::span<const double> steps, const double* values, const Rule& rule, int stages,
                   double* moments);

}  // namespace sig::cpu
