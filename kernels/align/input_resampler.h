#pragma once

#include <utility>
#include "kernels/align/watermark_buffer.h"
#include "kernels/defaults/decider.h"
#include "kernels/resample/inline_output.h"

namespace sig {

// Orders and resamples one input of an Aligner, with no padding. Its results have the Aligner's row numbers:
// steps from the Aligner's zero, or indices into its list of times.
class InputResampler final : private InlineOutput, private OrderedSink {
 public:
  struct Callbacks {
    std::function<void(const Rows&)> on_ordered;  // Sees the input's rows once they are in order.
    std::function<void(Rows)> on_result;
    std::function<bool()> is_full;  // While true, results are held back until resume().
  };

  // The output rows that the input has covered so far.
  struct Coverage {
    int64_t first;
    int64_t end;       // Rows before this have been delivered, or lie in a gap.
    bool has_begun;    // If false, `first` may still grow.
    bool is_complete;  // No later row is wanted.
  };

  // Steps are counted from the time `zero`, or without one from the first row.
  InputResampler(const StreamContext& context, const Schema& input, ResampleOptions options,
                 const std::optional<Rational>& zero, Callbacks callbacks);

  // The rows that were held for the decision of the defaults, once that is made. They must be fed again.
  std::vector<Rows> take_first_rows() { return std::exchange(first_rows_, {}); }
  // Decides the defaults now, from the rows so far.
  void decide_now();

  // How many of these rows make about one job. A filter delivers all its results at once, so it should be fed
  // no more than that at a time.
  [[nodiscard]] int64_t rows_for_job(const Rows& rows) const;
  void feed(const Rows& rows);
  // As in RowOrderer.
  void flush(bool is_last) { orderer_->flush(is_last); }
  void interrupt() { orderer_->interrupt(); }
  // Continues after there is room for results again, or the list of times has grown.
  void resume() { watermark_ ? watermark_->resume() : core_->resume(); }

  [[nodiscard]] std::optional<Coverage> coverage() const;
  // Whether input rows wait for the list of times to grow.
  [[nodiscard]] bool is_held_back() const { return watermark_ && watermark_->holds_rows(); }
  [[nodiscard]] bool holds_rows() const { return is_held_back() || core_->holds_rows(); }
  // Whether further input is useless until the list of times grows, given the results up to row `settled`.
  [[nodiscard]] bool awaits_times(int64_t settled) const;

  [[nodiscard]] bool dejitters() const {
    return decider_.options().dejitters && schema().time.timing == Timing::stamped;
  }
  // Whether its first rows are held until the defaults can be decided.
  [[nodiscard]] bool is_deciding() const { return decider_.holds_rows(); }
  [[nodiscard]] std::optional<double> usual_seconds() const { return core_->usual_seconds(); }
  // In seconds, without `wait`, which the Aligner adds.
  [[nodiscard]] double look_ahead() const { return core_->look_ahead(orderer_->look_ahead(), false); }
  // As in Stream.
  [[nodiscard]] std::optional<double> stall_timeout() const { return core_->stall_timeout(); }
  void give_up() { core_->give_up(); }
  void count(Stats& stats) const;
  void report(bool is_end);

 private:
  [[nodiscard]] const Schema& schema() const { return decider_.schema(); }
  [[nodiscard]] const TimeList* list() const { return decider_.options().target.times.get(); }
  ResampleCore& build();

  [[nodiscard]] OrderedSink& sink() const;

  void preview(const Rows& rows) override { sink().preview(rows); }
  void feed(const Rows& rows, bool more_follows) override;
  void end_signal(bool is_last) override { sink().end_signal(is_last); }

  void set_schema(const Schema& output) override;
  void take(Rows rows) override;
  [[nodiscard]] bool is_full() const override { return callbacks_.is_full(); }

  StreamContext context_;
  Decider decider_;
  std::vector<Rows> first_rows_;
  Callbacks callbacks_;
  std::optional<Rational> zero_;  // In ticks.
  std::optional<Rational> step_;  // In ticks; none for listed times.
  int64_t shift_ = 0;             // From the core's row numbers to the Aligner's.
  std::unique_ptr<ResampleCore> core_;
  std::unique_ptr<WatermarkBuffer> watermark_;  // Only for listed times.
  std::unique_ptr<RowOrderer> orderer_;
};

}  // namespace sig
