#pragma once

#include <optional>
#include <vector>

#include "kernels/order/stamps/tracker.h"

namespace sig {

// Replaces jittery timestamps by a straight line. Collects stamps for a first fit, follows that fit with a
// Tracker, and starts again if the Tracker loses the clock.
class Dejitterer {
 public:
  explicit Dejitterer(const ClockLimits& limits) : limits_(limits) {}

  void add(int64_t stamp, Verdicts& out);
  // Outputs a verdict for every remaining stamp, and forgets the clock.
  void flush(Verdicts& out);

  [[nodiscard]] const FitRecord& record() const { return tracker_ ? tracker_->record() : record_; }

 private:
  void collect(int64_t stamp);
  [[nodiscard]] bool has_enough() const;
  void start(Verdicts& out);
  [[nodiscard]] Fit trial_fit(const Fit& fit, const std::vector<int64_t>& stamps) const;
  void stop();

  ClockLimits limits_;
  std::optional<Tracker> tracker_;
  // While there is no tracker:
  std::vector<int64_t> first_;
  double span_ = 0;      // Seconds that first_ covers, with each step capped at 1/16 s.
  size_t fit_rows_ = 0;  // How many of first_ the first fit uses; 0 until that is known.
  FitRecord record_;
  std::optional<int64_t> last_time_;
};

}  // namespace sig
