#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace sig {

// The usual range of the stamps' delays from the fitted line, in ticks. Delays only add, so the lower edge is
// sharp, and a lost row shows there first. An arrival is one row, or a burst of rows that came together.
class DelayBand {
 public:
  static constexpr double kBlockArrivals = 16;

  DelayBand(double low, double high, double rows_per_arrival)
      : low_(low), high_(high), wobble_((high - low) / 8), rows_per_arrival_(rows_per_arrival) {}

  [[nodiscard]] double low() const { return low_; }
  [[nodiscard]] double high() const { return high_; }
  [[nodiscard]] double width() const { return high_ - low_; }
  // The mean distance between a block's minimum delay and low().
  [[nodiscard]] double wobble() const { return wobble_; }
  [[nodiscard]] double rows_per_arrival() const { return rows_per_arrival_; }
  // The recent mean delay, which is 0 while the line follows the clock.
  [[nodiscard]] double bias() const { return bias_; }
  // The smallest lasting shift that is significant. Stamps rounded to a resolution `grain` slip by that much
  // as the clock drifts, and a polling host gets one row more or fewer from poll to poll.
  [[nodiscard]] double least_shift(double step, double grain) const {
    const double slip = rows_per_arrival_ > 1.25 ? step : std::min(grain, step);
    return std::max({step / 2, slip + step / 4, 5 * wobble_});
  }

  void add(double delay, bool is_arrival) {
    if (is_arrival && block_.arrivals == kBlockArrivals) close_block();
    block_.least = std::min(block_.least, delay);
    block_.most = std::max(block_.most, delay);
    block_.arrivals += is_arrival ? 1 : 0;
    ++block_.rows;
    block_.sum += delay;
  }

 private:
  struct Block {
    double least = std::numeric_limits<double>::infinity();
    double most = -std::numeric_limits<double>::infinity();
    double arrivals = 0;
    double rows = 0;
    double sum = 0;
  };

  void close_block() {
    blocks_ = std::min(blocks_ + 1, 16.0);
    wobble_ += (std::abs(block_.least - low_) - wobble_) / blocks_;
    low_ += (block_.least - low_) / blocks_;
    high_ += (block_.most - high_) / blocks_;
    rows_per_arrival_ += (block_.rows / block_.arrivals - rows_per_arrival_) / blocks_;
    bias_ += (block_.sum / block_.rows - bias_) / 16;
    block_ = {};
  }

  double low_;
  double high_;
  double wobble_;
  double rows_per_arrival_;
  double bias_ = 0;
  double blocks_ = 1;  // How many blocks the running averages cover, up to 16.
  Block block_;
};

}  // namespace sig
