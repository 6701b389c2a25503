#pragma once

#include <cstdint>

namespace sig {

// The mean step of the last ten seconds or more of a stream.
class RateMeter {
 public:
  // The steps so far that were no gaps, and their length in seconds.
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
