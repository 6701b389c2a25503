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

struct FftPlan;

// Runs one FIR filter over a window that holds every input row of the job's blocks (see fir_view.h).
struct FirTask {
  FirShape shape;
  Bytes weights;  // In the scalar that the job computes in.
  // Set if another filter follows. A gap that falls between two outputs then makes the second output missing,
  // so that the next filter still sees the gap.
  bool marks_gaps = false;
  FilterForm form = FilterForm::direct;
  // For FilterForm::fft. The window holds all rows of the outputs' frames, as far as the signal has them.
  std::shared_ptr<const FftPlan> fft = {};
  int64_t lead = 0;  // How many outputs of its frame come before the first block.
};

// Makes the tasks and weights of one FIR filter, whose output row n lies at input row `start` + n·step.
class FirPlan {
 public:
  // If the weights of one period of the phases would take more than `most_table_bytes`, tasks get
  // polynomials.
  FirPlan(const FilterDesign& design, const Rational& start, int64_t channels, Scalar scalar,
          Allocate allocate, cpu::Threads* threads = nullptr, size_t most_table_bytes = 16 << 20);

  [[nodiscard]] const Clock& clock() const { return clock_; }
  // The outputs that are computed together: a block, or for an FFT a frame. The comments below say block.
  [[nodiscard]] int unit() const { return unit_; }
  // The block that contains `output_row` reads span() input rows, starting at first_row(output_row).
  [[nodiscard]] int span() const { return unit_span_; }
  [[nodiscard]] int64_t first_row(int64_t output_row) const;
  // Returns the first output row of the first block that reads input row `row` or any later row.
  [[nodiscard]] int64_t first_needing(int64_t row) const;
  [[nodiscard]] bool has_polynomials() const { return period_ == 0; }

  // Returns the task for output rows [first, end). Its input window must start at first_row(first).
  FirTask task(int64_t first, int64_t end);

 private:
  void load_tables();
  [[nodiscard]] FirShape shape_of(int64_t first, int64_t end) const;
  [[nodiscard]] Bytes make_period() const;

  FilterDesign design_;
  Rational phase_;  // The fraction of `start`.
  Clock clock_;
  int64_t channels_;
  Scalar scalar_;
  Allocate allocate_;
  cpu::Threads* threads_;
  int half_;
  int span_;
  int unit_;
  int unit_span_;
  Polynomials polynomials_;
  int64_t period_;  // Blocks after which the weights repeat; 0 if tasks get polynomials.
  Bytes table_;
  std::shared_ptr<const FftPlan> fft_;
};

}  // namespace sig
