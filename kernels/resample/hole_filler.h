#pragma once

#include "kernels/resample/regularizer.h"
#include "kernels/times/uniform_times.h"

namespace sig {

// Passes regular rows through unchanged until a cell or a row is missing. The rest of the signal goes through
// a spline at the input rate, which fills the holes and leaves all other values unchanged.
class HoleFiller final : public Regularizer {
 public:
  // `options` and `output_times` must outlive this.
  HoleFiller(const StreamContext& context, const Schema& input, const ResampleOptions& options,
             const UniformTimes& output_times, Emit emit)
      : Regularizer(context, input, options, input.type),
        output_times_(output_times),
        emit_(std::move(emit)),
        history_(context, input.row_bytes(), allocate_bytes) {}

  [[nodiscard]] Rational start() const override { return output_times_.first_knot(); }
  [[nodiscard]] Rational step() const override { return output_times_.step(); }
  [[nodiscard]] int look_ahead() const override { return spline() != nullptr ? reach() : 0; }
  void share(const FirHistory& window, int64_t rows) override {
    window_ = rows >= reach() ? &window : nullptr;
  }
  void clear() override;

 private:
  void regularize(const Rows& rows) override;
  // Emits the rows unchanged. If they contain or follow a hole, emits nothing and returns false.
  bool pass(const Rows& rows);
  void start_spline();
  void set_schema(const Schema& /*splined*/) override {}
  void take(Rows rows) override;

  const UniformTimes& output_times_;
  Emit emit_;
  // The spline starts from the last `remembered_` rows that passed. They are in `window_`, or if that is null
  // in `history_`.
  FirHistory history_;
  const FirHistory* window_ = nullptr;
  int64_t remembered_ = 0;
  int64_t passed_end_ = 0;        // The offset after the last row that passed.
  std::optional<int64_t> shift_;  // From the spline's offsets to the input's.
};

}  // namespace sig
