#pragma once

#include <optional>
#include <vector>

#include "kernels/order/stamps/tracker.h"

namespace sig {

// Puts stamps on a line: collects enough for a first fit, tracks it, and fits afresh when it is lost.
class Dejitterer {
 public:
  explicit Dejitterer(const ClockLimits& limits) : limits_(limits) {}

  void add(int64_t stamp, Verdicts& out);
  // Judges all stamps, and forgets the clock.
  void flush(Verdicts& out);

  [[nodiscard]] const FitRecord& record() const { return tracker_ ? tracker_->record() : record_; }

 private:
  void collect(int64_t stamp);
  [[nodiscard]] bool has_enough() const;
  void start(Verdicts& out);
  [[nodiscard]] Fit rehearse(const Fit& fit, const std::vector<int64_t>& stamps) const;
  void stop();

  ClockLimits limits_;
  std::optional<Tracker> tracker_;
  // While there is no tracker:
  std::vector<int64_t> first_;
  double span_ = 0;      // The time that they cover, in seconds, where no step counts for much.
  size_t fit_rows_ = 0;  // How many of them the first fit takes, once that is known.
  FitRecord record_;
  std::optional<int64_t> last_time_;
};

}  // namespace sig
