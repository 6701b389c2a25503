#pragma once

#include "kernels/base/rows.h"

namespace sig {

// Numbers the regular rows of audio or video, by counting from the PTS at which the signal started. The
// buffers' offsets are ignored, because elements put bytes, samples, frames or nothing there.
class RowCounter {
 public:
  // A PTS may be `most_jitter` nanoseconds off the count. With `counts_from_zero`, each signal starts at row
  // 0; otherwise its PTS gives the first row.
  RowCounter(const Rational& rate, int64_t most_jitter, bool counts_from_zero)
      : rate_(rate), most_jitter_(most_jitter), counts_from_zero_(counts_from_zero) {}

  // Whether the PTS of `rows` differs from the count by more than jitter, which starts a new signal.
  [[nodiscard]] bool jumps(const Rows& rows) const;

  void start_signal(int64_t pts);
  // Moves the count's time towards `pts`, that of the next rows, as far as a clock can drift. Slow drift then
  // never adds up to a jump.
  void allow_drift(int64_t pts);
  // Numbers the next rows of the signal, and clears their PTS and duration.
  void place(Rows& rows);
  [[nodiscard]] int64_t next_row() const { return first_row_ + count_; }

 private:
  [[nodiscard]] Int128 slip_of(int64_t pts) const;

  Rational rate_;
  int64_t most_jitter_;
  bool counts_from_zero_;
  int64_t first_pts_ = 0;
  int64_t first_row_ = 0;
  int64_t count_ = 0;
  Int128 drift_ = 0;  // Nanoseconds that the PTS has gained on the count.
  int64_t count_at_drift_ = 0;
};

// How many nanoseconds `rows` take at `rate`, and the reverse. Both round to the nearest.
int64_t duration_of(Int128 rows, const Rational& rate);
int64_t rows_in(Int128 nanoseconds, const Rational& rate);

}  // namespace sig
