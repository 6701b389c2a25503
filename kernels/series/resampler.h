#pragma once

#include "kernels/defaults/decider.h"
#include "kernels/resample/core_relay.h"

namespace sig {

// Resamples one series: a Decider, then a RowOrderer that feeds a ResampleCore through a CoreRelay.
class Resampler : public Stream {
 public:
  // `kinds` is as in Decider.
  Resampler(const StreamContext& context, Schema input, ResampleOptions options,
            Decider::Kinds kinds = std::nullopt);

  void feed(const Rows& rows) override;
  [[nodiscard]] bool takes_device_rows() const override { return core().takes_device_rows(); }
  bool retarget(const Target& target, SampleType output_type) override;
  void flush() override { end_signal(false); }
  void finish() override { end_signal(true); }
  void reset() override;
  void report() override;
  void warn_so_far() override;
  void count(Stats& stats) const override;
  [[nodiscard]] std::optional<double> stall_timeout() const override { return core().stall_timeout(); }
  void give_up() override { relay_->give_up(); }
  [[nodiscard]] double look_ahead() const override;
  [[nodiscard]] std::optional<Rational> ratio() const override { return core().ratio(); }

  [[nodiscard]] const ResampleCore& core() const { return relay_->core(); }

 private:
  ResampleCore& build();
  void settle();
  void end_signal(bool is_last);

  StreamContext context_;
  Decider decider_;
  std::unique_ptr<CoreRelay> relay_;
  std::unique_ptr<RowOrderer> orderer_;
};

}  // namespace sig
