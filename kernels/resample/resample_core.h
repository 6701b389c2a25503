#pragma once

#include "kernels/order/row_orderer.h"
#include "kernels/resample/binner.h"
#include "kernels/resample/column_join.h"
#include "kernels/resample/resample_options.h"
#include "kernels/resample/sinc_cascade.h"
#include "kernels/times/rate_meter.h"
#include "kernels/times/steps.h"

namespace sig {

// Returns the schema that a RowOrderer and a ResampleCore work in: each column has the type of its result,
// and integer results have residual columns (see exact_integers.h).
Schema working_schema(Schema input, const ResampleOptions& options);

// Resamples sorted rows to the output times. Splits each signal at its gaps into segments, and feeds the
// segments to the Interpolator, the Binner and the SincCascade.
class ResampleCore final : public OrderedSink {
 public:
  // Looks for quaternions in `first_rows`, unless that is null. `input` and `options` must outlive this.
  // Throws Error if the options do not suit the input.
  ResampleCore(const StreamContext& context, const Schema& input, const ResampleOptions& options,
               const Rows* first_rows);

  // The options for the RowOrderer that feeds this core. They point into the core, so must not outlive it.
  [[nodiscard]] RowOrderer::Options order_options() const;

  void preview(const Rows& rows) override { methods_.watch_angles(rows); }
  void feed(const Rows& rows, bool more_follows) override;
  // The output's schema has been set when this returns.
  void end_signal(bool is_last) override;
  void clear();
  // Continues after the output has room again, or the list of times has grown.
  void resume();

  [[nodiscard]] const OutputTimes& output_times() const { return *output_times_; }
  // The knot of the latest input row. Unset between signals.
  [[nodiscard]] std::optional<int64_t> last_knot() const { return last_knot_; }
  // `max-gap` in knot units. A longer step is a gap.
  [[nodiscard]] int64_t longest_step() const { return rules_.longest_step; }
  // The first output row of the first signal.
  [[nodiscard]] std::optional<int64_t> first_row() const { return first_row_; }
  // All output rows before this one have been delivered or skipped.
  [[nodiscard]] int64_t settled() const;
  // Whether output rows are waiting to be delivered.
  [[nodiscard]] bool holds_rows() const { return join_.first_waiting() < INT64_MAX; }

  // As in Stream.
  [[nodiscard]] bool takes_device_rows() const;
  [[nodiscard]] std::optional<Rational> ratio() const;
  [[nodiscard]] std::optional<double> stall_timeout() const;
  void give_up();
  void count(Stats& stats) const;

  // The input's usual step, if its rows have times.
  [[nodiscard]] std::optional<double> usual_seconds() const;
  // The latency in seconds, including `rows_upstream` usual steps for earlier stages. With `reserves_wait`,
  // it includes `wait` even before any column has been late.
  [[nodiscard]] double look_ahead(int64_t rows_upstream, bool reserves_wait) const;
  // Warns, once, of columns that are named as a quaternion but were not taken for one.
  void warn_of_methods();
  // Gives the other warnings that are due. With `is_end`, all jobs must have finished.
  void warn(bool is_end);
  // `fitted_step` is in seconds. If set, it gives the input's rate in place of the usual step.
  void summarize(std::optional<double> fitted_step) const;

 private:
  void set_output_schema();
  void begin_signal(const Rows& rows, int64_t knot);
  [[nodiscard]] int64_t plain_run(std::span<const int64_t> times) const;
  void check_jump(const Rows& rows, int64_t row, int64_t before, int64_t knot) const;
  void start_segment(int64_t first);
  void finish_segment(int64_t end);
  void pass(const Rows& rows, bool more_follows);
  void pass_part(const Rows& rows, bool more_follows);
  [[nodiscard]] int64_t boundary() const { return binner_ ? binner_->first_open() : INT64_MAX; }
  // The carried text for output rows outside the signal, next to `row`. Only bins have any.
  [[nodiscard]] std::shared_ptr<const TextCells> label_text(const Rows& rows, int64_t row) const;
  void add_outside(int64_t first, int64_t end, std::shared_ptr<const TextCells> text);
  void measure(int64_t steps, Int128 length);
  [[nodiscard]] ResampleCore* filter_spline() const { return filter_ ? filter_->spline() : nullptr; }
  [[nodiscard]] double seconds_of(double knots) const;
  [[nodiscard]] double own_look_ahead(bool reserves_wait) const;
  void warn_at_end();
  void warn_of_stalls(bool is_end);
  void warn_of_steps(bool is_end);
  void warn_of_curves(const JobStats& job_stats) const;
  [[nodiscard]] std::string describe_track(int64_t index) const;
  [[nodiscard]] std::string describe_knots(double knots) const;

  Reporter& reporter_;
  bool is_live_;
  const Schema& input_;
  const ResampleOptions& options_;
  std::unique_ptr<OutputTimes> output_times_;
  OutputStage output_stage_;
  ColumnMethods methods_;
  ColumnRules rules_;
  int64_t plain_step_;  // A step up to this is neither a gap nor near `max-fill`.
  std::optional<Binner> binner_;
  ColumnJoin join_;
  Interpolator interpolator_;
  Steps steps_;
  std::optional<SincCascade> filter_;

  bool has_schema_ = false;
  std::optional<int64_t> last_knot_;
  std::shared_ptr<const TextCells> last_text_;
  std::optional<int64_t> first_row_;
  int64_t end_row_ = 0;  // The end of the output rows of the last finished signal.

  int64_t listed_outside_ = 0;  // How many listed times were padded.
  RateMeter::Totals all_steps_;
  RateMeter meter_;
  Incidents gaps_;
  bool has_told_methods_ = false;
  bool has_told_aliasing_ = false;
};

}  // namespace sig
