#pragma once

#include "kernels/resample/fir_history.h"
#include "kernels/resample/inline_output.h"
#include "kernels/resample/resample_options.h"

namespace sig {

class ResampleCore;

// Prepares the input of a FIR filter: evenly spaced rows, with missing cells only where a column has no
// signal. Both subclasses use a spline: StampedRegularizer for stamped rows, and HoleFiller for regular rows.
class Regularizer : protected InlineOutput {
 public:
  // With `may_miss_cells`, the rows have not been checked for missing cells. If they have one, the callee
  // takes none of them and returns false.
  using Emit = std::function<bool(const Rows&, bool may_miss_cells)>;

  ~Regularizer() override;

  // The type of the rows that it emits.
  [[nodiscard]] SampleType type() const { return type_; }
  // The filter's output row n lies at emitted row start() + n·step().
  [[nodiscard]] virtual Rational start() const = 0;
  [[nodiscard]] virtual Rational step() const = 0;
  // The latency, in input rows.
  [[nodiscard]] virtual int look_ahead() const = 0;

  // Gives each column its longest step.
  void set_limits(std::vector<int64_t> limits);
  void feed(Rows rows);
  // Promises that `window` holds the last `rows` emitted rows until the signal ends, which saves a copy.
  virtual void share(const FirHistory& /*window*/, int64_t /*rows*/) {}
  // Ends the signal and emits its remaining rows.
  virtual void finish();
  virtual void clear();

  // Null until a spline is first needed.
  [[nodiscard]] ResampleCore* spline() const { return spline_.get(); }

 protected:
  // `options` must outlive this.
  Regularizer(const StreamContext& context, Schema input, const ResampleOptions& options, SampleType type);

  // The input's schema without its side columns.
  [[nodiscard]] const Schema& schema() const { return schema_; }
  // How many rows the spline needs on each side of an output.
  [[nodiscard]] int reach() const { return reach_; }
  // Replaces the spline, whose results go to take().
  void make_spline(Target target);
  void feed_spline(const Rows& rows);
  // Counts the spline's output rows. Throws Error once filling gaps has exceeded `max-fill`.
  void count_fill(int64_t rows);

  bool is_splining_ = false;  // Whether the rows of this signal go through the spline.

 private:
  // `rows` have no text.
  virtual void regularize(const Rows& rows) = 0;

  StreamContext context_;
  Schema schema_;
  const ResampleOptions& options_;
  SampleType type_;
  int reach_;
  ResampleOptions spline_options_;
  std::vector<int64_t> limits_;
  std::unique_ptr<ResampleCore> spline_;
  int64_t rows_in_ = 0;
  int64_t rows_filled_ = 0;
};

}  // namespace sig
