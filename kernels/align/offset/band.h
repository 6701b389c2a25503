#pragma once

#include "kernels/align/offset/trace.h"

namespace sig {

// A trace in bins of one width, through a band-pass filter that keeps periods of about 4 to 20 bins. Without
// its bias and its slow drift, which any two signals seem to share, a match stands out.
class Band {
 public:
  // The most bins that are worked on at once.
  static constexpr int64_t kMostBins = 1 << 16;

  // What the whole band holds.
  struct Survey {
    double count = 0;
    double mean = 0;
    double deviation = 0;   // 0 if the band holds nothing but rounding.
    int64_t liveliest = 0;  // The sample at which the kMostBins bins with the most energy start.
  };

  // `width` is in seconds: the trace's step times a power of two. `trace` must outlive this.
  Band(const Trace& trace, double width);

  [[nodiscard]] const Trace& trace() const { return trace_; }
  // The samples in a bin.
  [[nodiscard]] int64_t stride() const { return stride_; }
  // How many bins there are from sample `first` to the end, up to kMostBins.
  [[nodiscard]] int64_t bins_from(int64_t first) const;
  // The middle of the bin that starts at sample `first`, in seconds from sample 0.
  [[nodiscard]] double time_of(double first) const {
    return (first + static_cast<double>(stride_ - 1) / 2) * trace_.step();
  }
  // Moves `first` on by whole bins, to the end of any long gap. INT64_MAX at the end of the trace.
  [[nodiscard]] int64_t skip_gap(int64_t first) const;

  // `count` bins from sample `first` on. They are NaN in and near gaps.
  [[nodiscard]] std::vector<double> read(int64_t first, int64_t count) const;
  [[nodiscard]] Survey survey() const;
  // Whether the bins from sample `first` on show mostly a motion that is too fast for them. Such aliases
  // match at a false shift.
  [[nodiscard]] bool holds_aliases(int64_t first) const;

 private:
  const Trace& trace_;
  int64_t stride_;
};

}  // namespace sig
