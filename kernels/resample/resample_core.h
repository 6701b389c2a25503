#pragma once

#include "kernels/resample/binner.h"
#include "kernels/resample/column_join.h"
#include "kernels/resample/resample_options.h"
#include "kernels/resample/sinc_cascade.h"
#include "kernels/times/rate_meter.h"
#include "kernels/times/steps.h"

namespace sig {

// Resamples rows that are in order: splits them at gaps, and hands each signal to the interpolator, the
// binner and the filter.
class ResampleCore {
 public:
  // All arguments must outlive this.
  ResampleCore(const StreamContext& context, const Format& input, const ResampleOptions& options,
               const ColumnMethods& methods, OutputTimes& output_times, OutputStage& output_stage);

  // None unless a signal is under way.
  [[nodiscard]] std::optional<int64_t> last_knot() const { return last_knot_; }
  [[nodiscard]] int64_t longest_step() const { return rules_.longest_step; }
  // Whether the output may start a row before the first knot.
  [[nodiscard]] bool leads() const { return binner_.has_value(); }

  // The output times must have been started for the signal. With `more_follows`, the next rows come at once.
  void feed(const Rows& rows, bool more_follows);
  // With `is_last`, listed times after the signal are given too.
  void end_signal(bool is_last);
  void clear();
  // Goes on after the output has room again, or the list of times has grown.
  void resume();

  // The first output row of the first signal, and the row before which all have been given.
  [[nodiscard]] std::optional<int64_t> first_row() const { return first_row_; }
  [[nodiscard]] int64_t settled() const;
  [[nodiscard]] bool holds_rows() const { return join_.first_waiting() < INT64_MAX; }

  // As in Stream.
  [[nodiscard]] std::optional<double> patience() const;
  void give_up();
  void warn_so_far(Reporter& reporter);
  void count(Stats& stats) const;
  void report(Reporter& reporter, const JobStats& job_stats);
  // The usual step, if the rows have times.
  [[nodiscard]] std::optional<double> usual_seconds() const;
  [[nodiscard]] double look_ahead() const;

 private:
  void begin(const Rows& rows, int64_t knot);
  [[nodiscard]] int64_t plain_run(std::span<const int64_t> times) const;
  void check_jump(const Rows& rows, int64_t row, int64_t before, int64_t knot) const;
  void start_side(int64_t first);
  void finish_side(int64_t end);
  void pass(const Rows& rows, bool more_follows);
  void pass_part(const Rows& rows, bool more_follows);
  [[nodiscard]] int64_t boundary() const { return binner_ ? binner_->first_open() : INT64_MAX; }
  // What rows outside the signal carry: a bin's label takes the row beside it, and a missing row nothing.
  [[nodiscard]] std::shared_ptr<const TextCells> label_text(const Rows& rows, int64_t row) const;
  void add_outside(int64_t first, int64_t end, std::shared_ptr<const TextCells> text);
  void measure(int64_t steps, Int128 length);
  [[nodiscard]] Stream* inner_spline() const { return filter_ ? filter_->spline() : nullptr; }
  [[nodiscard]] double seconds_of(double knots) const;
  void warn_of_stalls(Reporter& reporter, bool is_end);
  void warn_of_steps(Reporter& reporter, bool is_end);
  void warn_of_curves(Reporter& reporter, const JobStats& job_stats) const;
  [[nodiscard]] std::string describe_track(int64_t index) const;
  [[nodiscard]] std::string describe_knots(double knots) const;

  const Format& input_;
  const ResampleOptions& options_;
  OutputTimes& output_times_;
  ColumnRules rules_;
  int64_t plain_step_;  // Up to this, a step is neither a gap nor near --max-fill.
  std::optional<Binner> binner_;
  ColumnJoin join_;
  Interpolator interpolator_;
  Steps steps_;
  std::optional<SincCascade> filter_;
  std::optional<int64_t> last_knot_;
  std::shared_ptr<const TextCells> last_text_;
  std::optional<int64_t> first_row_;
  int64_t end_row_ = 0;  // Of the last signal that ended.
  int64_t listed_outside_ = 0;
  RateMeter::Totals all_steps_;
  RateMeter meter_;
  Incidents gaps_;
  bool has_told_aliasing_ = false;
};

}  // namespace sig
