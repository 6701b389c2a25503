#include "kernels/cpu/moments.h"

#include <memory>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/moments.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/reduction-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

void solve_tiles(std::span<const double> steps, const double* values, const Rule& rule, int stages,
                 double* moments) {
  const auto solver = std::make_unique<Solver<double>>(stages, rule.ends);
  const int64_t count = std::ssize(steps) + 1;
  const int64_t reach = spline_reach(stages);
  const int64_t parts = rule.parts;
  double tile[Solver<double>::kMostKnots];
  for (int64_t first = 0; first < count;) {
    const int64_t low = std::max<int64_t>(first - reach, 0);
    const int64_t high = std::min(low + Solver<double>::kMostKnots, count);
    const int64_t end = high == count ? count : high - reach;
    solver->plan([&](int k) { return steps[low + k]; }, static_cast<int>(high - low));
    for (int64_t p = 0; p < parts; ++p) {
      solver->solve(
          hn::CappedTag<double, 1>(), [&](int i) { return values + (low + i) * parts + p; }, tile);
      for (int64_t i = first; i < end; ++i) moments[i * parts + p] = tile[i - low];
    }
    first = end;
  }
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(solve_tiles);

void solve_moments(std::span<const double> steps, const double* values, const Rule& rule, int stages,
                   double* moments) {
  HWY_DYNAMIC_DISPATCH(solve_tiles)(steps, values, rule, stages, moments);
}

}  // namespace sig::cpu
#endif
