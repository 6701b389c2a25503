#pragma once

#include "kernels/resample/resample_core.h"

namespace sig {

// The Stream of `resample`: a RowOrderer that feeds a ResampleCore.
class Resampler : public Stream {
 public:
  Resampler(const StreamContext& context, Schema input, ResampleOptions options);

  void feed(const Rows& rows) override;
  [[nodiscard]] bool takes_device_rows() const override { return core_->takes_device_rows(); }
  void flush() override { orderer_->flush(false); }
  void finish() override { orderer_->flush(true); }
  void reset() override;
  void report() override;
  void warn_so_far() override;
  void count(Stats& stats) const override;
  [[nodiscard]] std::optional<double> stall_timeout() const override { return core_->stall_timeout(); }
  void give_up() override { core_->give_up(); }
  [[nodiscard]] double look_ahead() const override;
  [[nodiscard]] std::optional<Rational> ratio() const override { return core_->ratio(); }

 private:
  void build(const Rows* first_rows);

  StreamContext context_;
  Schema input_;
  ResampleOptions options_;
  std::unique_ptr<ResampleCore> core_;
  std::unique_ptr<RowOrderer> orderer_;
  bool has_rows_ = false;
};

}  // namespace sig
