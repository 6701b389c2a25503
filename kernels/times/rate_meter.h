#pragma once

#include <cstdint>

namespace sig {

// Measures a stream's recent rate, over a window of at least 10 seconds and 64 steps.
class RateMeter {
 public:
  // The number and total duration of the steps so far, excluding gaps.
  struct Totals {
    int64_t steps = 0;
    double seconds = 0;
  };

  void note(const Totals& totals) {
    if (now_.seconds - newer_.seconds >= 10 && now_.steps - newer_.steps >= 64) {
      older_ = newer_;
      newer_ = now_;
    }
    now_ = totals;
  }

  // In Hz; 0 while it is not known.
  [[nodiscard]] double rate() const {
    const double seconds = now_.seconds - older_.seconds;
    return seconds > 0 ? static_cast<double>(now_.steps - older_.steps) / seconds : 0;
  }

 private:
  Totals older_;
  Totals newer_;
  Totals now_;
};

}  // namespace sig
