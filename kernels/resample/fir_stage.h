#pragma once

#include <functional>

#include "kernels/plan/fir_plan.h"
#include "kernels/resample/fir_history.h"

namespace sig {

// How many rows a filter reflects at each end: enough for a block that holds only the outermost output.
int64_t reflected_rows(const FilterDesign& design);

// Runs one filter down a signal of regular rows, which it extends at both ends by reflection.
class FirStage {
 public:
  // Receives a task, its input and its first output row. Returns false to reject the rows being fed.
  using Emit = std::function<bool(FirTask, std::array<Bytes, 2>, int64_t)>;

  // Output row n lies at input row `start` + n·step. `schema` need only give the type and the columns.
  // With `gathers`, a task waits for enough rows to keep many threads busy.
  FirStage(const StreamContext& context, Schema schema, const FilterDesign& design, const Rational& start,
           Scalar computed_in, bool gathers, Emit emit);

  [[nodiscard]] const Clock& clock() const { return plan_.clock(); }

  // Starts a signal, of which only the output rows in [first, end) are wanted.
  void start(int64_t first, int64_t end);
  // As FirHistory::room().
  Bytes room(int64_t rows) { return window_.room(rows); }
  // `rows` must follow the previous rows. Returns false if Emit rejected them; they must then be fed again.
  bool feed(const Rows& rows);
  // How many of these rows, from the first, would go into an output if they were fed now.
  [[nodiscard]] int64_t would_use(const Rows& rows) const;
  // The signal ends: emits its output rows up to `end`, which may lie up to a step beyond it.
  void finish(int64_t end);

  [[nodiscard]] int64_t last_row() const { return window_.end() - 1; }
  // Between calls to feed(), the window holds at least the last margin() rows.
  [[nodiscard]] const FirHistory& window() const { return window_; }
  [[nodiscard]] int64_t margin() const { return margin_; }

 private:
  // Rows `first` to `end` of the window's reflection.
  [[nodiscard]] Rows mirrored(int64_t first, int64_t end) const;
  void reflect_start();
  bool emit_until(int64_t end);

  Schema schema_;
  cpu::Threads* threads_;
  FirPlan plan_;
  Emit emit_;
  FirHistory window_;
  int half_;
  int64_t margin_;
  size_t least_bytes_;  // The window must be this large before a task is emitted.
  bool has_start_ = false;
  int64_t next_ = 0;
  int64_t end_ = 0;
};

}  // namespace sig
