#pragma once

#include <deque>

#include "kernels/resample/fir_stage.h"
#include "kernels/resample/pending_columns.h"
#include "kernels/resample/regularizer.h"
#include "kernels/run/output_stage.h"
#include "kernels/times/steps.h"
#include "kernels/times/uniform_times.h"

namespace sig {

// The scalar that sinc computes in. `is_alone` is as for SincCascade.
Scalar sinc_scalar(const Schema& input, const ResampleOptions& options, bool is_alone);
Split split_for(const Schema& input, const ResampleOptions& options, bool is_asynchronous);
// Whether outputs at the input rows `start` + n·step need no filter.
inline bool copies_rows(const Rational& start, const Rational& step) { return step == 1 && start.den() == 1; }
// Returns where each filter's output row 0 lies among its input rows, if the last one's lies at `start`.
std::vector<Rational> filter_starts(std::span<const FilterDesign> cascade, Rational start);

// About how long sinc holds a row back. The result and both steps are in any one unit of time.
double sinc_delay(const Schema& input, Quality quality, double usual_step, double new_step);
// About how many regular rows on either side can change the bits of an output, at one output for `step` rows.
double sinc_reach(const Rational& step, Quality quality);

// The method sinc: a cascade of low-pass filters over regular rows.
class SincCascade {
 public:
  // If `is_alone`, the results are the whole output and go straight to `output_stage`. Otherwise they wait in
  // pending(). The references must outlive the cascade.
  SincCascade(const StreamContext& context, const Schema& input, const ResampleOptions& options,
              const Tracks& tracks, const UniformTimes& output_times, const Steps& steps, bool is_alone,
              OutputStage& output_stage);

  [[nodiscard]] bool is_alone() const { return is_alone_; }
  PendingColumns& pending() { return pending_; }

  void set_limits(std::vector<int64_t> limits) { regularizer_->set_limits(std::move(limits)); }

  // Starts a signal whose first output row is `row`.
  void start(int64_t row);
  void feed(const Rows& rows) { regularizer_->feed(rows); }
  // The signal ends: gives its output rows up to `end`.
  void finish(int64_t end);
  void clear();

  [[nodiscard]] ResampleCore* spline() const { return regularizer_->spline(); }
  [[nodiscard]] bool has_delivered() const { return has_delivered_; }
  // The result and `usual`, the input's usual step, are in knot units.
  [[nodiscard]] double look_ahead(double usual) const;

 private:
  bool take_regular(const Rows& rows, bool may_miss_cells);
  void start_stages(int64_t row);
  void build(const Rational& start, const Rational& step);
  bool run_inner(size_t index, FirTask task, std::array<Bytes, 2> input, int64_t first);
  void give(decltype(Job::task) task, std::array<Bytes, 2> input, int64_t first, int64_t count);
  void mend(const Job& job, const JobStats& job_stats);

  StreamContext context_;
  const Schema& input_;
  Quality quality_;
  Split split_;
  const UniformTimes& output_times_;
  bool is_alone_;
  OutputStage& output_stage_;
  Scalar computed_in_;
  std::unique_ptr<Regularizer> regularizer_;
  PendingColumns pending_;
  Rational start_;  // The start and step that the stages were built for.
  Rational step_;
  std::deque<FirStage> stages_;  // Empty if the output rows are copies of input rows.
  double stage_rows_ = 0;        // The stages' look-ahead, in output rows.
  Bytes unchecked_;              // Input of the first stage that has not been scanned for missing cells.
  int64_t first_ = 0;
  bool has_rows_ = false;
  bool has_delivered_ = false;
};

}  // namespace sig
