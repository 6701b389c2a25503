#include "kernels/run/mend.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "kernels/plan/mended.h"
#include "kernels/plan/strided_rows.h"

namespace sig {
namespace {

// One channel of a job's input.
class Column {
 public:
  Column(const Job& job, int64_t channels, int64_t channel) {
    with_scalar(job.input_scalar, [&]<class T>(T) {
      for (const Bytes& piece : job.input) {
        const auto cells = piece.as<const T>();
        for (size_t i = channel; i < cells.size(); i += channels) values_.push_back(cells[i]);
      }
    });
  }

  [[nodiscard]] bool has(int64_t row) const { return !std::isnan(values_[row]); }

  // Finds the run of valid samples around `row`. `row` must not decrease from call to call.
  void enter(int64_t row) {
    if (row <= last_) return;
    for (first_ = row; first_ > 0 && has(first_ - 1);) --first_;
    for (last_ = row; last_ + 1 < std::ssize(values_) && has(last_ + 1);) ++last_;
  }

  [[nodiscard]] int64_t first() const { return first_; }
  double operator[](int64_t row) const { return values_[reflected(row, first_, last_)]; }

 private:
  std::vector<double> values_;
  int64_t first_ = 0;
  int64_t last_ = -1;
};

template <class Out, class Weight>
uint64_t mend_channel(const Job& job, const FirTask& task, int64_t channel) {
  const FirShape& shape = task.shape;
  std::unique_ptr<Column> column;
  const Weight* weights = task.weights.as<const Weight>().data();
  uint64_t spoiled = 0;
  Progression at = shape.positions.after(shape.skipped);
  for (int64_t row = 0; row < shape.count; ++row, at.advance()) {
    Out& result = job.output.as<Out>()[row * shape.channels + channel];
    if (std::isfinite(result)) continue;
    if (!column) column = std::make_unique<Column>(job, shape.channels, channel);
    spoiled += mend_output(result, *column, shape, weights, task.marks_gaps, row, at) ? 1 : 0;
  }
  return spoiled;
}

}  // namespace

uint64_t recompute_at_gaps(const Job& job) {
  const auto& task = std::get<FirTask>(job.task);
  auto* mend = mend_channel<double, double>;
  if (job.output_scalar == Scalar::f32)
    mend = job.scalar() == Scalar::f32 ? mend_channel<float, float> : mend_channel<float, double>;
  uint64_t spoiled = 0;
  for (int64_t channel = 0; channel < task.shape.channels; ++channel) spoiled += mend(job, task, channel);
  return spoiled;
}

}  // namespace sig
