#pragma once

#include "kernels/resample/regularizer.h"
#include "kernels/times/steps.h"
#include "kernels/times/uniform_times.h"

namespace sig {

// Splines stamped rows to the lowest output rate × 2^n that is about twice the usual input rate or more.
class StampedRegularizer final : public Regularizer {
 public:
  // `options`, `output_times` and `steps` must outlive this.
  StampedRegularizer(const StreamContext& context, const Schema& input, const ResampleOptions& options,
                     Scalar computed_in, const UniformTimes& output_times, const Steps& steps, Emit emit)
      : Regularizer(context, input, options, {computed_in, input.type.parts}),
        output_times_(output_times),
        steps_(steps),
        emit_(std::move(emit)) {}

  [[nodiscard]] Rational start() const override;
  [[nodiscard]] Rational step() const override { return factor_; }
  [[nodiscard]] int look_ahead() const override { return reach(); }
  void finish() override;
  void clear() override;

 private:
  void regularize(const Rows& rows) override;
  void start_spline();
  void set_schema(const Schema& splined) override { origin_ = splined.time.origin; }
  void take(Rows rows) override;

  const UniformTimes& output_times_;
  const Steps& steps_;
  Emit emit_;
  std::vector<Rows> early_;  // Rows that wait until the usual step is known.
  Rational factor_ = 2;      // The spline's rate over the output's.
  int64_t origin_ = 0;       // The time of the spline's row 0.
};

}  // namespace sig
