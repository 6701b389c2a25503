#pragma once

#include <deque>
#include "kernels/align/arrival_meter.h"
#include "kernels/align/input_history.h"
#include "kernels/align/input_report.h"
#include "kernels/align/input_resampler.h"
#include "kernels/align/result_queue.h"
#include "kernels/align/retimer.h"

namespace sig {

// One input of an Aligner. Feeds the input's resampler while there is room for results, and tracks which
// output rows still wait for this input. If any call throws, the Error names the input, and the input ends at
// the faulty row.
class AlignedInput {
 public:
  static constexpr int64_t kNoRow = INT64_MIN;

  // `now` and all arrivals are seconds on the caller's clock.
  AlignedInput(const StreamContext& context, InputDescription input, int tick_exp, double now,
               bool keeps_history);

  [[nodiscard]] const InputDescription& input() const { return input_; }
  // In the Aligner's ticks, with `time-offset` added.
  [[nodiscard]] const Schema& schema() const { return retimer_.schema(); }
  [[nodiscard]] const ArrivalMeter& arrivals() const { return arrivals_; }
  [[nodiscard]] const ResultQueue& results() const { return results_; }
  ResultQueue& results() { return results_; }

  // Creates the resampler. No row is resampled before this call. See InputResampler for the arguments.
  void start(ResampleOptions options, const std::optional<Rational>& zero,
             std::function<void(const Rows&)> on_ordered);
  [[nodiscard]] bool has_started() const { return resampler_ != nullptr; }

  // Whether feed(), flush() or end() may be called.
  [[nodiscard]] bool wants_input() const;
  void feed(const Rows& rows, double arrival);
  void flush();
  void end() { is_ending_ = true; }

  // Resamples the rows that were fed, as far as there is room. Returns whether that changed anything.
  bool work();
  // Lets this input take rows beyond the list of times, because its own times may extend that list.
  void set_runs_ahead(bool runs_ahead) { runs_ahead_ = runs_ahead; }
  // The output rows before `row` went out before this input joined.
  void skip_to(int64_t row) { excused_ = row; }
  // Discards the pending rows. No more results are needed from this input.
  void abandon();
  // Ends the signal of a late input, which releases the rows held for look-ahead. A lone first row, whose
  // stamp is unconfirmed, is used only if `is_trusted`. Returns false if the input had stalled already.
  bool stall(bool is_trusted);
  // Calls stall(), and lets the output rows [first, end) go out without this input if it still lacks them.
  void give_up(int64_t first, int64_t end, bool is_trusted);
  // The time at which to call give_up_columns(), if a column of this input is late.
  [[nodiscard]] std::optional<double> column_deadline() const;
  void give_up_columns();

  // This input covers the output rows from first() up to at least settled(). Both start as kNoRow.
  [[nodiscard]] int64_t first() const { return first_; }
  [[nodiscard]] int64_t settled() const { return settled_; }
  // Output rows before the returned row need not wait for this input.
  [[nodiscard]] int64_t passed() const { return is_done_ ? INT64_MAX : std::max(settled_, excused_); }
  [[nodiscard]] bool has_input_ended() const { return is_ending_; }
  // Whether all its rows have been put in order.
  [[nodiscard]] bool has_ordered_all() const { return is_finishing_ || is_done_; }
  [[nodiscard]] bool is_done() const { return is_done_; }
  // Whether its rows wait for the list of times to grow.
  [[nodiscard]] bool is_held_back() const { return !is_done_ && resampler_ && resampler_->is_held_back(); }

  [[nodiscard]] std::optional<double> step_seconds() const;
  [[nodiscard]] double look_ahead() const { return resampler_ ? resampler_->look_ahead() : 0; }
  // The input cannot be late before this time, because it is still filling its look-ahead or the first fit of
  // `dejitter`, or deciding its defaults, or its rows are arriving faster than real time.
  [[nodiscard]] double ready_at() const;

  // Discards the resampler and its results, and queues the rows of the history for the next start(). See
  // Retimer::move() for `hinge`.
  void rewind(const Rational& time_offset, std::optional<int64_t> hinge);
  // As in InputHistory, for the seconds up to which the output has gone out.
  void trim_history(double seam, bool is_awaited);
  [[nodiscard]] bool history_reaches(double seam) const {
    return history_ && history_->reaches(own_time(seam));
  }
  [[nodiscard]] bool is_crowded_after(double seam) const {
    return history_ && history_->is_crowded_after(own_time(seam));
  }

  void count(Stats& stats) const;
  void report(bool is_end);

 private:
  // Runs `body`. If `body` throws an Error, ends the input and rethrows the Error with the input's name.
  void guarded(const std::function<void()>& body);
  [[nodiscard]] double own_time(double seconds) const { return seconds - input_.time_offset.to_double(); }
  void feed_part();
  void feed_held_rows();
  void queue_first_rows();
  void keep(const Rows& rows);
  void note_first();
  void update();

  Output& output_;
  InputDescription input_;
  Retimer retimer_;
  ArrivalMeter arrivals_;
  InputReport report_;
  ResultQueue results_;
  std::unique_ptr<InputResampler> resampler_;

  std::optional<InputHistory> history_;
  Stats earlier_;  // Of the resamplers before the last rewind().

  std::deque<Rows> pending_;  // Fed, but not yet resampled. An empty Rows marks the end of a signal.
  bool runs_ahead_ = false;
  bool is_ending_ = false;     // No more rows will be fed.
  bool is_finishing_ = false;  // The resampler has had its final flush.
  bool is_done_ = false;       // No more results will come.
  bool is_cut_short_ = false;  // Results now come without their look-ahead.
  bool is_stalled_ = false;
  bool is_first_final_ = false;
  int64_t first_ = kNoRow;
  int64_t settled_ = kNoRow;
  int64_t excused_ = kNoRow;  // Output rows before this one go out without this input.
};

}  // namespace sig
