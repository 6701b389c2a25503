#pragma once

#include "kernels/align/arrival_meter.h"
#include "kernels/align/input_report.h"
#include "kernels/align/input_resampler.h"
#include "kernels/align/result_queue.h"
#include "kernels/align/retimer.h"

namespace sig {

// One input of an Aligner. It feeds its resampler while there is room for the results, and tracks which
// output rows still have to wait for it. An Error from any call names the input, which then ends at the
// fault.
class AlignedInput {
 public:
  static constexpr int64_t kNoRow = INT64_MIN;

  // `now` and all arrivals are seconds on the caller's clock.
  AlignedInput(const StreamContext& context, InputDescription input, int tick_exp, double now);

  [[nodiscard]] const InputDescription& input() const { return input_; }
  // In the Aligner's ticks, with --time-offset added.
  [[nodiscard]] const Schema& schema() const { return retimer_.schema(); }
  [[nodiscard]] const ArrivalMeter& arrivals() const { return arrivals_; }
  [[nodiscard]] const ResultQueue& results() const { return results_; }
  ResultQueue& results() { return results_; }

  // Makes the resampler, before which no row is resampled. See InputResampler for the arguments.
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
  // Lets it take rows beyond the list of times, because its own times may be needed to extend that list.
  void set_runs_ahead(bool runs_ahead) { runs_ahead_ = runs_ahead; }
  // The output rows before `row` went out before this input joined.
  void skip_to(int64_t row) { excused_ = row; }
  // No more results are needed from it.
  void abandon();
  // The input is late: ends its signal, which releases the rows held for look-ahead. A lone first row, whose
  // stamp nothing has confirmed, is used only if `is_trusted`. Returns false if it had stalled already.
  bool stall(bool is_trusted);
  // Stalls, and lets the output rows [first, end) go out without this input, unless it has them by then.
  void give_up(int64_t first, int64_t end, bool is_trusted);
  // When give_up_columns() is due, if one of its own columns is late.
  [[nodiscard]] std::optional<double> column_deadline() const;
  void give_up_columns();

  // It covers the output rows from first() up to at least settled(). Both start as kNoRow.
  [[nodiscard]] int64_t first() const { return first_; }
  [[nodiscard]] int64_t settled() const { return settled_; }
  // Output rows before this one need not wait for it.
  [[nodiscard]] int64_t passed() const { return is_done_ ? INT64_MAX : std::max(settled_, excused_); }
  [[nodiscard]] bool has_input_ended() const { return is_ending_; }
  // Whether all its rows have been put in order.
  [[nodiscard]] bool has_ordered_all() const { return is_finishing_ || is_done_; }
  [[nodiscard]] bool is_done() const { return is_done_; }
  // Whether its rows wait for the list of times to grow.
  [[nodiscard]] bool is_held_back() const { return !is_done_ && resampler_ && resampler_->is_held_back(); }

  [[nodiscard]] std::optional<double> step_seconds() const;
  [[nodiscard]] double look_ahead() const { return resampler_ ? resampler_->look_ahead() : 0; }
  // It cannot be late before this time: it is still filling its look-ahead or the first fit of --dejitter,
  // or its rows are coming faster than they were measured.
  [[nodiscard]] double ready_at() const;

  void count(Stats& stats) const;
  void report(bool is_end);

 private:
  // Runs `body`. If that throws an Error, ends the input and puts its name in front of the message.
  void guarded(const std::function<void()>& body);
  void feed_part();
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

  Rows pending_;  // Fed, but not yet resampled.
  bool runs_ahead_ = false;
  bool is_ending_ = false;     // No more rows will be fed.
  bool is_finishing_ = false;  // The resampler has been told so.
  bool is_done_ = false;       // No more results will come.
  bool is_cut_short_ = false;  // Results now come without their look-ahead.
  bool is_stalled_ = false;
  bool is_first_final_ = false;
  int64_t first_ = kNoRow;
  int64_t settled_ = kNoRow;
  int64_t excused_ = kNoRow;  // Output rows before this one go out without it.
};

}  // namespace sig
