#pragma once

#include <deque>

#include "kernels/align/input_description.h"
#include "kernels/resample/resampler.h"

namespace sig {

// Resamples one input of an Aligner, and keeps the results until the other inputs have caught up. Its rows
// have the Aligner's numbers: steps from its zero, or places in its list of times.
class AlignedInput : private Output, private Reporter {
 public:
  static constexpr int64_t kNoRow = INT64_MIN;

  struct Result {
    Rows rows;
    double arrival;  // Of the input that completed them.
    bool is_early;   // The input ended or broke off, so they did not wait for their look-ahead.
    size_t text_bytes;

    [[nodiscard]] int64_t end() const { return rows.offset + rows.count; }
  };

  // `now` and all arrivals are seconds on the caller's clock.
  AlignedInput(const StreamContext& context, InputDescription input, int tick_exp, double now);

  // With the offset, in the Aligner's ticks.
  [[nodiscard]] const Format& format() const { return format_; }
  [[nodiscard]] const InputDescription& input() const { return input_; }

  // It does nothing before this. Steps are counted from the time `zero`; with none, from its first row.
  void start(ResampleOptions options, const std::optional<Rational>& zero);
  [[nodiscard]] bool has_started() const { return resampler_ != nullptr; }

  // Whether it takes one of the next three calls.
  [[nodiscard]] bool wants_input() const;
  void feed(const Rows& rows, double arrival);
  void flush();
  void end() { is_ending_ = true; }

  // Resamples what it has, as far as there is room. Returns whether that changed anything.
  bool work();
  // Lets it keep more than its share, because another input waits for its times.
  void set_unbounded(bool is_unbounded) { is_unbounded_ = is_unbounded; }
  // Lets it take rows beyond the list of times, which may have to grow by them.
  void set_runs_ahead(bool runs_ahead) { runs_ahead_ = runs_ahead; }
  // The rows before this one went out before this input was there.
  void skip_to(int64_t row) { excused_ = row; }
  // It needs to give no more rows.
  void abandon();
  // Its input is late: the signal ends, and the rows held for look-ahead come out. A first row that no second
  // has confirmed is used if it `is_trusted`. Returns false if it had stalled already.
  bool stall(bool is_trusted);
  // The rows from `first` up to `end` go out without it, unless it can give them now. That is a stall.
  void give_up(int64_t first, int64_t end, bool is_trusted);
  // When its rows stop waiting for a late column of its own.
  [[nodiscard]] std::optional<double> column_deadline() const;
  void give_up_columns();

  // It covers the rows from first() up to at least settled(). Both are kNoRow at first.
  [[nodiscard]] int64_t first() const { return first_; }
  [[nodiscard]] int64_t settled() const { return settled_; }
  // Rows before this one need not wait for it.
  [[nodiscard]] int64_t passed() const { return is_done_ ? INT64_MAX : std::max(settled_, excused_); }
  [[nodiscard]] bool has_input_ended() const { return is_ending_; }
  // Whether all its input has been put in order.
  [[nodiscard]] bool has_ordered_all() const { return is_finishing_ || is_done_; }
  [[nodiscard]] bool is_done() const { return is_done_; }
  [[nodiscard]] bool is_held_back() const { return !is_done_ && resampler_ && resampler_->is_held_back(); }

  [[nodiscard]] const std::deque<Result>& results() const { return results_; }
  // The first result that ends after `row`.
  [[nodiscard]] std::deque<Result>::const_iterator result_after(int64_t row) const;
  void drop_before(int64_t row);

  [[nodiscard]] std::optional<double> step_seconds() const;
  [[nodiscard]] bool has_had_rows() const { return rows_in_ > 0; }
  [[nodiscard]] double look_ahead() const { return resampler_ ? resampler_->look_ahead() : 0; }
  // It cannot be late before this: its look-ahead, or the first stamps for --dejitter, are still coming.
  [[nodiscard]] double ready_at() const;
  [[nodiscard]] double last_arrival() const { return arrival_; }
  // When its last rows came, if they came faster than they were measured: it is being replayed or catching
  // up.
  [[nodiscard]] std::optional<double> rushed() const;
  // The earliest and the latest time of its input, in seconds.
  [[nodiscard]] const std::optional<std::pair<Rational, Rational>>& span() const { return span_; }

  void count(Stats& stats) const;
  void report(bool is_end);

 private:
  void set_format(const Format& format) override;
  Bytes allocate(size_t size) override { return context_.output.allocate(size); }
  void submit(Job job, Finish finish) override { keep(finish(run(std::move(job)))); }
  JobStats run(Job job) override { return context_.output.run(std::move(job)); }
  void send(Finish finish) override { keep(finish({})); }
  [[nodiscard]] bool is_full() const override;
  void warn(const std::string& text) override { context_.reporter.warn(input_.name + ": " + text); }
  void summarize(const std::string& text) override { summary_ += (summary_.empty() ? "" : ", ") + text; }

  // Runs `body`, and puts the input's name in front of what it throws. The input then ends at the fault.
  void named(const std::function<void()>& body);
  [[nodiscard]] Rows retimed(Rows rows) const;
  void note_arrival(const Rows& rows, double arrival);
  [[nodiscard]] bool awaits_times() const;
  void feed_part();
  void keep(std::vector<Rows> results);
  void note_first();
  void update();

  StreamContext context_;
  InputDescription input_;
  Format format_;
  Rational scale_;  // From the input's ticks.
  int64_t offset_ticks_ = 0;
  std::unique_ptr<Resampler> resampler_;
  std::shared_ptr<const TimeList> list_;
  bool runs_ahead_ = false;
  bool dejitters_ = false;
  std::optional<Rational> zero_;
  Rational step_;      // In ticks, unless the times are listed.
  int64_t shift_ = 0;  // From the resampler's numbers.

  Rows pending_;
  bool is_ending_ = false;
  bool is_finishing_ = false;
  bool is_done_ = false;
  bool is_unbounded_ = false;
  bool is_cut_short_ = false;
  std::deque<Result> results_;
  size_t held_bytes_ = 0;
  bool has_begun_ = false;
  int64_t first_ = kNoRow;
  int64_t settled_ = kNoRow;
  int64_t excused_ = kNoRow;

  double born_;
  double arrival_;
  double lead_ = 0;
  std::optional<std::pair<Rational, Rational>> span_;
  uint64_t rows_in_ = 0;
  uint64_t rows_late_ = 0;
  bool is_stalled_ = false;
  Incidents stalls_;
  uint64_t rows_missed_ = 0;
  uint64_t rows_told_ = 0;
  Incidents repeated_;  // Results for times that it had passed.
  std::string summary_;
};

}  // namespace sig
