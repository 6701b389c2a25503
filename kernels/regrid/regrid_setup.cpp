#include "kernels/regrid/regrid_setup.h"

#include <algorithm>
#include <numeric>

#include "kernels/base/error.h"
#include "kernels/plan/grid.h"

namespace sig {
namespace {

// Whether an even grid is more than twice as coarse as the knots' median step.
bool is_coarse(const std::vector<double>& grid, const std::vector<double>& knots) {
  constexpr size_t kLeastKnots = 8;
  if (grid.size() < 2 || knots.size() < kLeastKnots) return false;
  std::vector<double> steps(knots.size() - 1);
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = std::abs(knots[i + 1] - knots[i]);
  const auto median = steps.begin() + std::ssize(steps) / 2;
  std::ranges::nth_element(steps, median);
  return std::abs(grid[1] - grid[0]) > 2 * (1 + 1e-9) * *median;
}

}  // namespace

std::vector<double> numbered_knots(int64_t count, bool is_centred) {
  std::vector<double> knots(count);
  std::iota(knots.begin(), knots.end(), is_centred ? -(count / 2) : 0);
  return knots;
}

void check_knot_count(int64_t knots, int64_t values) {
  if (knots == values) return;
  throw Error("`knots` gives {}, but a row has {}", counted(knots, "knot", "knots"),
              counted(values, "value", "values"));
}

int64_t inline_knot_count(int64_t values) {
  if (values % 2 != 0)
    throw Error("`knots=inline` takes M knots and M values in each row, but a row has {} columns", values);
  return values / 2;
}

template <class Point>
void check_knot_order(std::span<const Point> knots, const std::string& path) {
  const Point* before = nullptr;
  std::optional<bool> rises;
  for (const Point& knot : knots) {
    if (is_missing_point(knot)) continue;
    if (before != nullptr && !rises) rises = knot >= *before;
    if (before != nullptr && (*rises ? knot <= *before : knot >= *before)) {
      throw_error({path.empty() ? Code::usage : Code::failure, in_source(path),
                   Message("`knots` must rise or fall strictly, but knot {} is {} after {}",
                           &knot - knots.data() + 1, knot, *before)});
    }
    before = &knot;
  }
}

template void check_knot_order(std::span<const double>, const std::string&);
template void check_knot_order(std::span<const LongKnot>, const std::string&);

Message outside_advice() { return Message("`outside=hold`, zero or extrapolate"); }

void settle_grid(RegridOptions& options, const std::vector<double>& knots) {
  if (options.grid.empty() && options.step) {
    const auto [low, high] = std::minmax(knots.front(), knots.back());
    options.grid = multiples_within(*options.step, low, high);
  } else if (options.grid.empty() && options.count > 0) {
    options.grid = spread(options.count, knots.front(), knots.back());
  }
  if (options.is_method_auto && options.is_grid_even && is_coarse(options.grid, knots))
    options.method = Method::smooth;
}

RegridSetup::RegridSetup(RegridOptions options, Input input)
    : origin_(std::move(input.origin)), offset_(input.offset), warns_of_outside_(!options.outside) {
  check_parts(options.method, input.parts);
  if (!input.knots.empty()) settle_grid(options, input.knots);
  const Rule rule{options.method, options.ends, options.outside.value_or(Outside::missing), input.parts};
  plan_ = std::make_shared<RegridPlan>(input.scalar, rule, std::move(input.knots), input.own_knots,
                                       std::move(options.grid), input.own_queries);
  if (plan_->is_whole() && rule.method != Method::area) inspect_plan();
}

void RegridSetup::inspect_plan() {
  const std::vector<double>& knots = plan_->knots();
  if (plan_->rule().method == Method::spline && knots.size() > 2) {
    std::vector<double> steps(knots.size());
    std::adjacent_difference(knots.begin(), knots.end(), steps.begin(),
                             [](double a, double b) { return std::abs(a - b); });
    const auto [shortest, longest] = std::minmax_element(steps.begin() + 1, steps.end());
    is_uneven_ = *longest / kMostStepRatio > *shortest;
  }
  const auto [low, high] = std::minmax(knots.front(), knots.back());
  outside_ = std::ranges::count_if(plan_->grid(), [&](double point) { return point < low || point > high; });
  if (outside_ == plan_->query_count() && plan_->rule().outside == Outside::missing) {
    throw Error("every grid point is outside the knots, {} ({}); give another grid, other `knots`, or {}",
                describe_range(), origin_, outside_advice());
  }
}

std::string RegridSetup::describe_range() const {
  const auto [low, high] = std::minmax(plan_->knots().front(), plan_->knots().back());
  if (offset_ == 0) return fmt::format("{} to {}", low, high);
  return fmt::format("{} to {}", offset_ + static_cast<Int128>(low), offset_ + static_cast<Int128>(high));
}

void RegridSetup::warn_of_plan(Reporter& reporter) const {
  if (outside_ == 0 || !warns_of_outside_) return;
  reporter.warn(Code::left_missing, "{} outside the knots, {}, and missing; see {}",
                counted(outside_, "grid point is", "grid points are"), describe_range(), outside_advice());
}

void RegridSetup::warn_of_results(Reporter& reporter, const JobStats& job_stats) const {
  if (is_uneven_ || job_stats.uneven > 0) warn_of_uneven_spline(reporter);
  if (job_stats.outside == 0 || !warns_of_outside_ || outside_ > 0) return;
  reporter.warn(Code::left_missing, "{} outside the knots of their row, and missing; see {}",
                counted(job_stats.outside, "cell is", "cells are"), outside_advice());
}

}  // namespace sig
