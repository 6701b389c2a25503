#pragma once

#include "kernels/plan/curve.h"
#include "kernels/plan/tally.h"

namespace sig::cpu {

// The moments of a curve, by `stages` of cyclic reduction on each side of its gaps. It counts the curve in
// the tally if its steps are uneven.
void solve_moments(const Curve<int64_t>& curve, int stages, double* moments, Tally& tally);
void solve_moments(const Curve<double>& curve, int stages, double* moments, Tally& tally);

}  // namespace sig::cpu
