#pragma once

#include <memory>
#include <optional>

#include "kernels/base/rational.h"
#include "kernels/base/reporter.h"
#include "kernels/plan/job_stats.h"
#include "kernels/plan/regrid_plan.h"

// What the regrids of a stream and of an array have in common: options, the plan, checks and warnings.
namespace sig {

struct RegridOptions {
  enum class Knots : uint8_t { header, listed, centred, in_row };

  Method method = Method::linear;
  bool is_method_auto = false;  // If so, `smooth` replaces `method` on a coarse, even grid.
  bool is_grid_even = false;
  Ends ends = Ends::natural;
  std::optional<Outside> outside;  // Unset: missing, with a warning.
  std::optional<SampleType> output_type;

  Knots knots = Knots::header;
  std::vector<double> listed_knots;  // Strictly ascending or descending.

  // Exactly one of `grid`, `step` and `count` is set, unless an array gives the grid.
  std::vector<double> grid;
  std::optional<Rational> step;
  int64_t count = 0;
};

// 0, 1, 2..., or the same centred on 0.
std::vector<double> numbered_knots(int64_t count, bool is_centred);

// Each throws Error. `values` is the number of cells in a row, and inline_knot_count() returns half of it.
void check_knot_count(int64_t knots, int64_t values);
int64_t inline_knot_count(int64_t values);
// Skips missing knots. `path` names the file that they come from, if any.
template <class Point>
void check_knot_order(std::span<const Point> knots, const std::string& path);

// The options that give a value to a point outside the knots, for messages.
Message outside_advice();

// Makes the grid that `step` or `count` asks for, and decides the method `auto`.
void settle_grid(RegridOptions& options, const std::vector<double>& knots);

// A plan, and what the user should know about it and its results.
class RegridSetup {
 public:
  // The first four are as RegridPlan takes them.
  struct Input {
    Scalar scalar = Scalar::f64;
    std::vector<double> knots = {};
    int64_t own_knots = 0;
    int64_t own_queries = 0;
    int parts = 1;
    std::string origin = {};  // Where the knots come from: "as given".
    Int128 offset = 0;        // What has been subtracted from the knots and the grid.
  };

  // Throws Error if no result could have a value.
  RegridSetup(RegridOptions options, Input input);

  [[nodiscard]] const std::shared_ptr<const RegridPlan>& plan() const { return plan_; }
  [[nodiscard]] const std::string& origin() const { return origin_; }

  void warn_of_plan(Reporter& reporter) const;
  // `job_stats` is the sum over all jobs.
  void warn_of_results(Reporter& reporter, const JobStats& job_stats) const;

 private:
  void inspect_plan();
  [[nodiscard]] std::string describe_range() const;

  std::shared_ptr<const RegridPlan> plan_;
  std::string origin_;
  Int128 offset_;
  bool warns_of_outside_;
  int64_t outside_ = 0;  // Grid points outside the plan's knots.
  bool is_uneven_ = false;
};

}  // namespace sig
