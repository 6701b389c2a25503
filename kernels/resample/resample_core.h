#pragma once

#include "kernels/order/row_orderer.h"
#include "kernels/resample/binner.h"
#include "kernels/resample/column_join.h"
#include "kernels/resample/gap_tally.h"
#include "kernels/resample/reduced_columns.h"
#include "kernels/resample/resample_options.h"
#include "kernels/resample/sinc_cascade.h"
#include "kernels/times/rate_meter.h"
#include "kernels/times/steps.h"

namespace sig {

// Throws Error if `max-gap` does not suit the input.
GapLimits::Options gap_options(const Schema& input, const ResampleOptions& options,
                               const OutputTimes& output_times);

// Returns the schema that a RowOrderer and a ResampleCore work in: each column has the type of its result,
// and integer results have residual columns (see exact_integers.h).
Schema working_schema(Schema input, const ResampleOptions& options);

// Resamples sorted rows to the output times. Splits each signal at its gaps into segments, and feeds the
// segments to the stages of ColumnMethods.
class ResampleCore final : public OrderedSink {
 public:
  // `input` and `options` must outlive this. Throws Error if the options do not suit the input.
  ResampleCore(const StreamContext& context, const Schema& input, const ResampleOptions& options);

  // As in GapLimits.
  void prime(std::span<const RowRef> sample);
  // For an inner core: gives each column its longest step.
  void set_limits(const std::vector<int64_t>& limits);

  // The options for the RowOrderer that feeds this core. They point into the core, so must not outlive it.
  [[nodiscard]] RowOrderer::Options order_options() const;

  void preview(const Rows& rows) override;
  void feed(const Rows& rows, bool more_follows) override;
  // The output's schema has been set when this returns.
  void end_signal(bool is_last) override;
  void clear();
  // Continues after the output has room again, or the list of times has grown.
  void resume();

  [[nodiscard]] const OutputTimes& output_times() const { return *output_times_; }
  // Counts the gap from the knot `before` to `row` for the warning, if it holds an output time.
  void count_gap(const Rows& rows, int64_t row, int64_t before);
  // The knot of the latest input row. Unset between signals.
  [[nodiscard]] std::optional<int64_t> last_knot() const { return last_knot_; }
  // A longer step between two rows splits the signal.
  [[nodiscard]] int64_t longest_step() const { return longest_step_; }
  // Whether a row may be fed only once two later output times are known.
  [[nodiscard]] bool looks_at_later_times() const { return !bounded_.empty(); }
  // The first output row of the first signal.
  [[nodiscard]] std::optional<int64_t> first_row() const { return first_row_; }
  // All output rows before this one have been delivered or skipped.
  [[nodiscard]] int64_t settled() const;
  // Whether output rows are waiting to be delivered.
  [[nodiscard]] bool holds_rows() const { return join_.first_waiting() < INT64_MAX; }

  // For a CoreRelay, which lets a core with other output times take over a signal.
  //
  // Gives `options` what this core has learnt of angles.
  void pass_on_angles(ResampleOptions& options) const;
  // Fills the missing cells of one row with the values that this core holds for them, as `previous` does.
  [[nodiscard]] Rows with_held_values(Rows row) const;
  // How far before its first output this core must start, in knot units, at the steps that `before` has seen.
  [[nodiscard]] double lead_in(const ResampleCore& before, bool has_holes) const;
  // Numbers the output rows for a signal that starts at `knot`, and takes the gap limits that `before` has
  // learnt. The output's schema waits for announce().
  void number_from(int64_t knot, const ResampleCore& before);
  // Splits the signal between `before` and this core, at `earliest` or soon after. Returns the first knot
  // that may cause an output of this core.
  int64_t take_over(ResampleCore& before, Position<int64_t> earliest);
  // Whether every row before the seam has been submitted.
  [[nodiscard]] bool has_handed_over() const;
  // Until then, this undoes the split for the old core.
  void forget_seam();
  void announce() { set_output_schema(); }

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
  // Gives the warnings that are due. With `is_end`, all jobs must have finished.
  void warn(bool is_end);
  // `fitted_step` is in seconds. If set, it gives the input's rate in place of the usual step.
  void summarize(std::optional<double> fitted_step) const;
  [[nodiscard]] const std::string& describe_methods() const { return methods_.describe(); }

 private:
  using Stage = ColumnMethods::Stage;

  void add_stages(const StreamContext& context);
  void apply_limits();
  void split_at_gaps(const Rows& rows, bool more_follows);
  void pass_gap(const Rows& rows, int64_t row, int64_t before);
  void mark_gap(int64_t knot);
  void pass_distinct(const Rows& rows, bool more_follows);
  void flush_merger();
  void set_output_schema();
  void begin_signal(const Rows& rows, int64_t knot);
  [[nodiscard]] int64_t plain_run(std::span<const int64_t> times) const;
  void check_jump(const Rows& rows, int64_t row, int64_t before, int64_t knot) const;
  void start_segment(int64_t first);
  void finish_segment(int64_t end);
  void pass(const Rows& rows, bool more_follows);
  void pass_part(const Rows& rows, bool more_follows);
  // The first output row that waits for a bin or for `smooth`.
  [[nodiscard]] int64_t boundary() const;
  // The carried text for output rows outside the signal, next to a row with `text`. Only bins have any.
  [[nodiscard]] std::shared_ptr<const TextCells> label_text(std::shared_ptr<const TextCells> text) const {
    return bins_ ? std::move(text) : nullptr;
  }
  void forget_signal();
  void add_outside(int64_t first, int64_t end, std::shared_ptr<const TextCells> text);
  void measure(int64_t steps, Int128 length);
  [[nodiscard]] ResampleCore* filter_spline() const { return filter_ ? filter_->spline() : nullptr; }
  [[nodiscard]] double seconds_of(double knots) const;
  [[nodiscard]] double own_look_ahead(bool reserves_wait) const;
  void warn_at_end();
  void warn_of_stalls(bool is_end);
  void warn_of_steps(bool is_end);
  void warn_of_aliasing();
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
  AngleUnwrapper angles_;
  GapLimits limits_;
  GapTally left_open_;
  ColumnRules rules_;
  int64_t longest_step_ = INT64_MAX;
  int64_t bridged_step_ = INT64_MAX;  // A longer step is a gap for some track.
  int64_t plain_step_ = 0;            // A step up to this is neither a gap nor near `max-fill`.
  std::optional<BinCursor> bins_;     // Set if any track has a bin method.
  std::optional<Binner> binner_;
  std::unique_ptr<ReducedColumns> reduced_;
  std::unique_ptr<ReducedColumns> smoothed_;
  std::unique_ptr<BinTexts> bin_texts_;
  std::vector<const PendingColumns*> bounded_;  // The results of the binner and of the two ReducedColumns.
  // Bins take every row. Where they do, this merges equal times for the other tracks.
  std::unique_ptr<Merger> merger_;
  ColumnJoin join_;
  Interpolator interpolator_;
  Steps steps_;
  std::unique_ptr<SincCascade> filter_;

  bool has_schema_ = false;
  bool has_seam_ = false;  // Whether another core has given some of the output.
  std::optional<int64_t> last_knot_;
  std::optional<std::pair<int64_t, int64_t>> span_;  // The least and the greatest knot so far.
  std::shared_ptr<const TextCells> last_text_;
  std::optional<int64_t> first_row_;
  int64_t end_row_ = 0;  // The end of the output rows of the last finished signal.

  int64_t listed_outside_ = 0;  // How many listed times were padded.
  RateMeter::Totals all_steps_;
  RateMeter meter_;
  Incidents gaps_;

  bool has_told_aliasing_ = false;
};

}  // namespace sig
