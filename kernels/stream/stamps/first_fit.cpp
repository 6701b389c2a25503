#include "kernels/stream/stamps/first_fit.h"

#include <numeric>
#include <vector>

namespace sig {
namespace {

double median(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// Over pairs of `rows` that are a quarter of them apart, so that one break spoils at most a third of the
// pairs.
double median_step(std::span<const int64_t> stamps, const std::vector<size_t>& rows) {
  const size_t lag = std::max<size_t>(rows.size() / 4, 1);
  std::vector<double> steps;
  for (size_t i = lag; i < rows.size(); ++i) {
    steps.push_back(ticks_between(stamps[rows[i - lag]], stamps[rows[i]]) /
                    static_cast<double>(rows[i] - rows[i - lag]));
  }
  return steps.empty() ? 0 : median(std::move(steps));
}

std::vector<size_t> burst_ends(std::span<const int64_t> stamps, double step) {
  std::vector<size_t> ends;
  for (size_t row = 0; row + 1 < stamps.size(); ++row) {
    if (is_arrival(stamps[row], stamps[row + 1], step)) ends.push_back(row);
  }
  return ends;
}

Band band_of(std::span<const double> delays, size_t arrivals) {
  const size_t pieces = std::clamp<size_t>(arrivals / 4, 1, std::max<size_t>(arrivals / 16, 5));
  std::vector<double> lows;
  std::vector<double> highs;
  for (size_t i = 0; i < pieces; ++i) {
    const auto piece = delays.subspan(i * delays.size() / pieces, delays.size() / pieces);
    const double middle = median({piece.begin(), piece.end()});
    lows.push_back(std::ranges::min(piece) - middle);
    highs.push_back(std::ranges::max(piece) - middle);
  }
  // Pieces shorter than a block show less than the whole width.
  const double widening = 1 + 4 * static_cast<double>(pieces) / static_cast<double>(arrivals);
  return {widening * median(lows), widening * median(highs),
          static_cast<double>(delays.size()) / static_cast<double>(arrivals)};
}

}  // namespace

std::optional<Fit> first_fit(std::span<const int64_t> stamps) {
  std::vector<size_t> all(stamps.size());
  std::iota(all.begin(), all.end(), 0);
  double step = median_step(stamps, all);
  // The last row of a burst has waited least.
  const std::vector<size_t> ends = burst_ends(stamps, std::max(step, 0.0));
  if (ends.size() > 1) step = median_step(stamps, ends);
  if (step <= 0) return std::nullopt;

  const int64_t anchor = stamps[stamps.size() / 2];
  std::vector<double> delays(stamps.size());
  for (const size_t row : all)
    delays[row] = ticks_between(anchor, stamps[row]) - static_cast<double>(row) * step;
  // Medians of few stamps are rough, so the line is soon outweighed.
  return Fit{Line(anchor, median(delays), step, std::max(static_cast<double>(stamps.size()) / 2, 2.0)),
             band_of(delays, ends.size() + 1)};
}

}  // namespace sig
