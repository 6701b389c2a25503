#pragma once

#include "kernels/base/bytes.h"
#include "kernels/base/sample_type.h"
#include "kernels/plan/fir_view.h"
#include "kernels/plan/sinc.h"
#include "kernels/times/clock.h"

namespace sig {

namespace cpu {
class Threads;
}

// One filter over a window of input rows that holds the whole span of each block.
struct FirTask {
  FirShape shape;
  Bytes weights;  // In the scalar that the job computes in.
  // For a filter that another follows: a gap that falls between two outputs makes the second one missing,
  // so that the next filter still sees it.
  bool marks_gaps = false;
};

// The blocks of one filter, whose output row n lies at input row `start` + n·step.
class FirPlan {
 public:
  FirPlan(const FilterDesign& design, const Rational& start, int64_t channels, Scalar scalar,
          Allocate allocate, cpu::Threads* threads = nullptr);

  [[nodiscard]] const Clock& clock() const { return clock_; }
  // The input rows of the block of an output row: this many, from this one.
  [[nodiscard]] int span() const { return span_; }
  [[nodiscard]] int64_t first_row(int64_t output_row) const;
  // The first output row of the first block that needs input row `row`, or a later one.
  [[nodiscard]] int64_t first_needing(int64_t row) const;
  // The most output rows for one task, as far as its weights go.
  [[nodiscard]] int64_t most_outputs() const { return period_ > 0 ? INT64_MAX : most_blocks_ * kFirBlock; }

  // Output rows `first` to `end`, from a window that starts at first_row(first).
  FirTask task(int64_t first, int64_t end);

 private:
  Bytes make_weights(int64_t first_block, int64_t blocks);

  Clock clock_;
  int64_t channels_;
  Scalar scalar_;
  Allocate allocate_;
  cpu::Threads* threads_;
  int half_;
  int span_;
  SincWeights sinc_;
  int64_t most_blocks_;  // Of a task whose weights do not repeat.
  int64_t period_;       // Blocks after which the weights repeat; 0 if they are too many to keep.
  Bytes table_;
};

// Where `row` lies if rows `first` to `last` are mirrored about both of them, again and again.
inline int64_t reflected(int64_t row, int64_t first, int64_t last) {
  if (row >= first && row <= last) return row;
  const int64_t period = std::max<int64_t>(2 * (last - first), 1);
  const int64_t phase = std::abs(row - first) % period;
  return first + std::min(phase, period - phase);
}

}  // namespace sig
