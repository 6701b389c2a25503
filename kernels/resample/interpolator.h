#pragma once

#include <functional>
#include <utility>

#include "kernels/resample/late_column_tracker.h"
#include "kernels/resample/reach.h"
#include "kernels/run/stream.h"
#include "kernels/times/output_times.h"

namespace sig {

// A run of consecutive output rows, with the task and the input that compute them.
struct Piece {
  Rows rows;  // Only the count and the offset are set.
  CarriedText text;
  std::optional<ResampleTask> task;  // None if they lie outside the signal, or no column is interpolated.
  std::array<Bytes, 2> input;
};

// Splits a gapless signal into Pieces. Each Piece holds all the input rows that its outputs depend on, so the
// result does not depend on buffer boundaries.
class Interpolator {
 public:
  using Emit = std::function<void(Piece)>;

  // The list of `rules.tracks`, if any, must outlive this. `wait` is in knot units.
  Interpolator(const StreamContext& context, const Schema& input, Scalar computed_in,
               const ColumnRules& rules, const OutputTimes& output_times, std::optional<double> wait,
               Emit emit);

  // Gives each track its longest step. Call resume() first, so that buffer boundaries do not matter.
  void set_limits(std::vector<int64_t> limits);

  // Sets the first output row of the next signal.
  void start(int64_t row) { next_ = row; }
  // With `more_follows`, small inputs wait for the next call. No Piece straddles the output row `boundary`.
  void feed(const Rows& rows, bool more_follows, int64_t boundary);
  // Emits the outputs that became possible because the list of times grew or a late track was given up.
  void resume(int64_t boundary);
  // The signal ends: emits its rows up to `end`.
  void finish(int64_t end, int64_t boundary);
  void clear();

  // The first output row that has been neither emitted nor skipped.
  [[nodiscard]] int64_t next() const { return next_; }
  [[nodiscard]] const RowHistory& window() const { return window_; }
  // The result and `usual`, the input's usual step, are in knot units.
  [[nodiscard]] double look_ahead(double usual, bool expects_lapse) const {
    return late_columns_ ? late_columns_->look_ahead(usual, expects_lapse) : reach_.samples() * usual;
  }
  // Null unless the stream is live and its cells can be missing.
  [[nodiscard]] LateColumnTracker* late_columns() const { return late_columns_.get(); }
  // The first track whose run of missing cells was too long to hold, since the last call.
  std::optional<int64_t> take_overlong() { return std::exchange(overlong_, std::nullopt); }

 private:
  [[nodiscard]] bool is_worth_a_job() const;
  void advance(int64_t boundary);
  void emit_until(int64_t end, int64_t boundary);
  [[nodiscard]] int64_t end_within_text_limit(int64_t first, int64_t end) const;
  [[nodiscard]] Piece cut(int64_t first, int64_t end) const;
  [[nodiscard]] int64_t row_of(int64_t output_row) const;

  const Schema& input_;
  Output& output_;
  bool is_live_;
  bool is_asynchronous_;
  ColumnRules rules_;
  std::vector<int64_t> limits_;  // The array for rules_.longest_steps.
  const OutputTimes& output_times_;
  Emit emit_;
  RowHistory window_;
  Reach reach_;
  std::unique_ptr<LateColumnTracker> late_columns_;
  int64_t most_rows_;
  int64_t next_ = 0;
  int64_t unused_rows_ = 0;  // Rows that came since the last look for outputs.
  std::optional<int64_t> overlong_;
};

// Builds the rules for `tracks`. With mixed methods, the commoner of linear and spline gets the fast path.
ColumnRules rules_for(const Schema& input, Tracks tracks, Ends ends, bool may_fill);

}  // namespace sig
