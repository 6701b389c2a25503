#include "kernels/cpu/moments.h"

#include <memory>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/moments.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/reduction-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// Solves the knots [begin, stop), which have no gap between them.
template <class Knot>
void solve_side(const Curve<Knot>& curve, int64_t begin, int64_t stop, int stages, double* moments) {
  const auto solver = std::make_unique<Solver<double>>(stages, curve.rule.ends);
  const int64_t reach = spline_reach(stages);
  const int64_t parts = curve.rule.parts;
  for (int64_t first = begin; first < stop;) {
    const int64_t low = std::max(first - reach, begin);
    const int64_t high = std::min(low + Solver<double>::kMostKnots, stop);
    const int64_t end = high == stop ? stop : high - reach;
    const Knot* x = curve.knots + low;
    solver->plan([x](int k) { return static_cast<double>(x[k + 1] - x[k]); }, static_cast<int>(high - low));
    for (int64_t p = 0; p < parts; ++p) {
      const double* values = curve.values + low * parts + p;
      const double* tile = solver->solve_along([=](int i) { return values[i * parts]; });
      for (int64_t i = first; i < end; ++i) moments[i * parts + p] = tile[i - low];
    }
    first = end;
  }
}

template <class Knot>
void solve_sides(const Curve<Knot>& curve, int stages, double* moments, JobStats& job_stats) {
  Knot shortest = curve.longest_step;
  Knot longest = 0;
  for (int64_t first = 0, end = 1; first < curve.count; first = end++) {
    for (; end < curve.count; ++end) {
      const Knot step = curve.knots[end] - curve.knots[end - 1];
      if (step > curve.longest_step) break;
      shortest = std::min(shortest, step);
      longest = std::max(longest, step);
    }
    solve_side(curve, first, end, stages, moments);
  }
  job_stats.uneven += static_cast<double>(longest) / kMostStepRatio > static_cast<double>(shortest) ? 1 : 0;
}

void solve_on_ticks(const Curve<int64_t>& curve, int stages, double* moments, JobStats& job_stats) {
  solve_sides(curve, stages, moments, job_stats);
}

void solve_on_long_ticks(const Curve<__int128_t>& curve, int stages, double* moments, JobStats& job_stats) {
  solve_sides(curve, stages, moments, job_stats);
}

void solve_on_reals(const Curve<double>& curve, int stages, double* moments, JobStats& job_stats) {
  solve_sides(curve, stages, moments, job_stats);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(solve_on_ticks);
HWY_EXPORT(solve_on_long_ticks);
HWY_EXPORT(solve_on_reals);

void solve_moments(const Curve<int64_t>& curve, int stages, double* moments, JobStats& job_stats) {
  HWY_DYNAMIC_DISPATCH(solve_on_ticks)(curve, stages, moments, job_stats);
}

void solve_moments(const Curve<__int128_t>& curve, int stages, double* moments, JobStats& job_stats) {
  HWY_DYNAMIC_DISPATCH(solve_on_long_ticks)(curve, stages, moments, job_stats);
}

void solve_moments(const Curve<double>& curve, int stages, double* moments, JobStats& job_stats) {
  HWY_DYNAMIC_DISPATCH(solve_on_reals)(curve, stages, moments, job_stats);
}

}  // namespace sig::cpu
#endif
