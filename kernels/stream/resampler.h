#pragma once

#include "kernels/stream/sampler.h"
#include "kernels/stream/sorter.h"

namespace sig {

// Gives the columns at a new rate. Stamped rows are sorted, and those with equal times merged, on their way
// to the Sampler.
class Resampler : public Stream {
 public:
  Resampler(const StreamContext& context, Format input, ResampleOptions options);

  void feed(const Rows& rows) override;
  void flush() override { end_signal(false); }
  void finish() override { end_signal(true); }
  void reset() override;
  void report() override;
  [[nodiscard]] double look_ahead() const override;
  [[nodiscard]] std::optional<Rational> ratio() const override;

 private:
  // All that depends on the columns' methods, which the first row may change.
  struct Stages {
    Stages(Resampler& owner, const Rows* first_rows);

    ColumnMethods methods;
    Merger merger;
    Sampler sampler;
  };

  void announce();
  void merge(const std::vector<Rows>& sorted, bool is_last);
  void sample(const Rows& rows, bool more_follows);
  void end_signal(bool is_last);

  StreamContext context_;
  Format input_;
  Format output_;
  ResampleOptions options_;
  int64_t reorder_;
  Duplicates duplicates_;
  Timetable timetable_;
  Delivery delivery_;
  Sorter sorter_;
  std::optional<Stages> stages_;
  bool has_rows_ = false;
  bool has_format_ = false;
};

}  // namespace sig
