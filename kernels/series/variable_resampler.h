#pragma once

#include <deque>
#include <functional>

#include "kernels/resample/fir_history.h"
#include "kernels/resample/inline_output.h"
#include "kernels/series/resampler.h"

namespace sig {

// Resamples regular rows by a ratio near 1 that may change with each buffer. sinc doubles their rate once,
// and a short polynomial filter then takes each output at its own position.
class VariableResampler final : private InlineOutput, private Reporter {
 public:
  using Emit = std::function<void(const Rows&)>;

  // Takes the quality and the rules for gaps from `options`. It emits rows of type().
  VariableResampler(const StreamContext& context, const Schema& input, const ResampleOptions& options,
                    Emit emit);

  [[nodiscard]] SampleType type() const { return type_; }

  // The first of `rows` lies at the output row `start`, and each is `stretch` output rows long.
  void feed(const Rows& rows, Position<int64_t> start, double stretch);
  // Ends the signal and emits its remaining rows.
  void flush();
  void reset();

  // For the warnings and counts of the input.
  Resampler& doubler() { return doubler_; }
  [[nodiscard]] const Resampler& doubler() const { return doubler_; }
  // In seconds.
  [[nodiscard]] double look_ahead() const;

 private:
  // The outputs from `first` on, up to the next such run, with their positions in the window.
  struct Run {
    int64_t first;
    Progression positions;
  };

  void set_schema(const Schema& /*doubled*/) override {}
  void take(Rows rows) override;
  void report(Diagnostic diagnostic) override;

  void append(Rows rows);
  void append_edge();
  // Emits the outputs that lie at or before this row of the window.
  void emit_to(int64_t last_row);
  void filter(Progression at, int64_t count);

  StreamContext context_;
  SampleType type_;
  size_t row_bytes_;
  double row_seconds_;
  Emit emit_;
  Resampler doubler_;
  FirTask filter_;  // Each job takes this with its own positions.
  int half_;
  int span_;
  FirHistory window_;  // The doubled rows, between two edges of span_ missing rows.
  int64_t window_end_ = 0;
  int64_t first_offset_ = 0;  // Of the signal's input.
  std::deque<Run> runs_;      // Empty between signals.
  int64_t next_ = 0;
};

}  // namespace sig
