#pragma once

#include "kernels/resample/fir_history.h"
#include "kernels/resample/resample_options.h"
#include "kernels/run/stream.h"
#include "kernels/times/steps.h"

namespace sig {

// Makes the rows that a filter needs: evenly spaced, with cells missing only where a column has no signal.
// Stamped rows go by spline onto the output rate times a power of two. Regular rows pass as they are, until a
// cell or a row is missing; from then on a spline fills those in, which leaves all others as they were.
class Regularizer : private Output, private Reporter {
 public:
  // With `may_miss_cells` nobody has looked for missing cells. If there is one, it takes no row and returns
  // false.
  using Emit = std::function<bool(const Rows&, bool may_miss_cells)>;

  // The references must outlive this.
  Regularizer(const StreamContext& context, const Format& input, const ResampleOptions& options,
              Scalar computed_in, const OutputTimes& output_times, const Steps& steps, Emit emit);

  // The type of the rows that it emits.
  [[nodiscard]] SampleType type() const { return type_; }
  // Output row n lies at row start() + n·step() of those.
  [[nodiscard]] Rational start() const;
  [[nodiscard]] Rational step() const;

  void feed(const Rows& rows);
  // Until the signal ends, `window` holds the last `rows` that were emitted. Enough of them spare a copy.
  void share(const FirHistory& window, int64_t rows) { window_ = rows >= reach_ ? &window : nullptr; }
  // The signal ends.
  void finish();
  void clear();
  void report();

  // Null until one is needed.
  [[nodiscard]] Stream* spline() const { return spline_.get(); }
  // In input rows.
  [[nodiscard]] int look_ahead() const { return input_.timing == Timing::stamped || spline_ ? reach_ : 0; }

 private:
  void set_format(const Format& format) override { origin_ = format.origin; }
  Bytes allocate(size_t size) override { return context_.output.allocate(size); }
  void submit(Job job, Finish finish) override { take(finish(run(std::move(job)))); }
  JobStats run(Job job) override { return context_.output.run(std::move(job)); }
  void send(Finish finish) override { take(finish({})); }
  void warn(const std::string& text) override { context_.reporter.warn(text); }
  void summarize(const std::string& /*text*/) override {}

  void make_spline(Target target);
  void start_stamped();
  void feed_regular(const Rows& rows);
  void take(std::vector<Rows> results);

  StreamContext context_;
  const Format& input_;
  Format bare_;  // The input without its text.
  const ResampleOptions& options_;
  const OutputTimes& output_times_;
  const Steps& steps_;
  Emit emit_;
  SampleType type_;
  int reach_;
  std::unique_ptr<Stream> spline_;
  bool is_splining_ = false;
  int64_t rows_in_ = 0;
  int64_t rows_out_ = 0;  // Of the spline.

  std::vector<Rows> early_;  // Stamped rows that wait for the usual step.
  Rational factor_ = 2;
  int64_t origin_ = 0;

  // The last regular rows that passed, from which a spline can start. They are in window_ if there is one.
  FirHistory history_;
  const FirHistory* window_ = nullptr;
  int64_t remembered_ = 0;
  int64_t passed_end_ = 0;
  int64_t first_splined_ = 0;
  std::optional<int64_t> shift_;  // From the spline's offsets to the input's.
};

}  // namespace sig
