#pragma once

#include "kernels/stream/delivery.h"
#include "kernels/stream/reach.h"
#include "kernels/stream/steps.h"
#include "kernels/stream/timetable.h"

namespace sig {

struct ResampleOptions {
  Target target;
  Method method = Method::linear;
  Ends ends = Ends::natural;
  std::optional<SampleType> output_type;
  int64_t max_fill = 10'000'000;
};

// Gives the columns at a new rate. Each job holds all the rows that its outputs depend on, so the result does
// not depend on how the input was cut.
class Resampler : public Stream {
 public:
  Resampler(const StreamContext& context, const Format& input, const ResampleOptions& options);

  void feed(const Rows& rows) override;
  void flush() override;
  void reset() override;
  void report() override;
  [[nodiscard]] double look_ahead() const override;
  [[nodiscard]] std::optional<Rational> ratio() const override;

 private:
  void start(int64_t knot);
  void check_steps(const Rows& rows) const;
  [[nodiscard]] bool is_worth_a_job() const;
  void emit_until(int64_t end);
  [[nodiscard]] int64_t row_of(int64_t output_row) const;
  [[nodiscard]] std::optional<double> usual_seconds() const;

  Reporter& reporter_;
  bool is_live_;
  Format input_;
  Format output_;
  ResampleOptions options_;
  ColumnRules rules_;
  Timetable timetable_;
  Delivery delivery_;
  Window window_;
  Reach reach_;
  Steps steps_;
  bool has_format_ = false;
  int64_t next_ = 0;         // The next output row.
  int64_t unused_rows_ = 0;  // Rows that came since the last look for outputs.
  bool has_rows_in_ = false;
  bool has_rows_out_ = false;
};

}  // namespace sig
