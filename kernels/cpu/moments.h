#pragma once

#include "kernels/methods/curve.h"
#include "kernels/plan/job_stats.h"

namespace sig::cpu {

// Computes a spline's moments by `stages` stages of cyclic reduction, separately between gaps. Increments
// `job_stats.uneven` if the steps differ by more than a factor of kMostStepRatio.
void solve_moments(const Curve<int64_t>& curve, int stages, double* moments, JobStats& job_stats);
void solve_moments(const Curve<__int128_t>& curve, int stages, double* moments, JobStats& job_stats);
void solve_moments(const Curve<double>& curve, int stages, double* moments, JobStats& job_stats);

}  // namespace sig::cpu
