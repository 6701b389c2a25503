#pragma once

#include "kernels/methods/curve.h"
#include "kernels/plan/job_stats.h"

namespace sig::cpu {

// The moments of a curve, by `stages` of cyclic reduction on each side of its gaps. It counts the curve in
// `job_stats` if its steps are uneven.
void solve_moments(const Curve<int64_t>& curve, int stages, double* moments, JobStats& job_stats);
void solve_moments(const Curve<double>& curve, int stages, double* moments, JobStats& job_stats);

}  // namespace sig::cpu
