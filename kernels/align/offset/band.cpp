#include "kernels/align/offset/band.h"

#include <algorithm>
#include <cmath>

#include "kernels/align/offset/correlator.h"

namespace sig {

Band::Band(const Trace& trace, double width) : trace_(trace), stride_(std::llround(width / trace.step())) {}

int64_t Band::bins_from(int64_t first) const {
  return std::min((trace_.end() - first + stride_ - 1) / stride_, kMostBins);
}

int64_t Band::skip_gap(int64_t first) const {
  const int64_t next = trace_.skip_gap(first);
  return next == INT64_MAX ? next : first + (next - first) / stride_ * stride_;
}

// The filter is a central difference after binomial smoothing.
std::vector<double> Band::read(int64_t first, int64_t count) const {
  constexpr int64_t kReach = 3;
  std::vector<double> x = trace_.means(first - kReach * stride_, stride_, count + 2 * kReach);
  for (int64_t i = 0; i < count; ++i)
    x[i] = (x[i + 6] - x[i] + 4 * (x[i + 5] - x[i + 1]) + 5 * (x[i + 4] - x[i + 2])) / 32;
  x.resize(count);
  return x;
}

Band::Survey Band::survey() const {
  Survey found;
  PairSums all;
  double most_energy = 0;
  for (int64_t first = skip_gap(0); first < INT64_MAX; first = skip_gap(first + bins_from(first) * stride_)) {
    const double before = all.xx;
    for (const double value : read(first, bins_from(first))) all.add(value, 0);
    if (all.xx - before <= most_energy) continue;
    most_energy = all.xx - before;
    found.liveliest = first;
  }
  if (all.count == 0) return found;
  const double deviation = std::sqrt(std::max(all.energy_x(), 0.0) / all.count);
  return {all.count, all.x / all.count, deviation > trace_.resolution() ? deviation : 0, found.liveliest};
}

// What belongs in the band changes little if the bins move by a part of their width. A faster tone turns by a
// quarter to a half of its period for one of these moves.
bool Band::holds_aliases(int64_t first) const {
  constexpr int64_t kEnoughBins = 1024;
  constexpr double kLeastCorrelation = 0.3;
  const int64_t count = std::min(bins_from(first), kEnoughBins);
  const std::vector<double> bins = read(first, count);
  for (int64_t move = stride_ / 2; move > 0; move /= 2) {
    const std::vector<double> moved = read(first + move, count);
    PairSums sums;
    for (int64_t i = 0; i < count; ++i) sums.add(bins[i], moved[i]);
    if (sums.correlation() < kLeastCorrelation) return true;
  }
  return false;
}

}  // namespace sig
