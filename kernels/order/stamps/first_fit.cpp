#include "kernels/order/stamps/first_fit.h"

#include <vector>

namespace sig {
namespace {

constexpr size_t kPieceArrivals = 16;

double median(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// Returns the mean step between rows[i - lag] and rows[i], for each i.
std::vector<double> steps_over(std::span<const int64_t> stamps, const std::vector<size_t>& rows, size_t lag) {
  std::vector<double> steps;
  for (size_t i = lag; i < rows.size(); ++i) {
    steps.push_back(ticks_between(stamps[rows[i - lag]], stamps[rows[i]]) /
                    static_cast<double>(rows[i] - rows[i - lag]));
  }
  return steps;
}

struct Slope {
  double step;
  size_t lag;
};

// Longer lags are more exact, until most of them span a lost row. At a quarter of the rows, one break spoils
// at most a third of the pairs.
Slope median_step(std::span<const int64_t> stamps, const std::vector<size_t>& rows) {
  const size_t longest = std::max<size_t>(rows.size() / 4, 1);
  Slope slope{0, 0};
  double scatter = 0;  // In ticks. Independent of the lag as long as jitter is its only cause.
  for (size_t lag = std::min<size_t>(8, longest); slope.lag < longest; lag = std::min(2 * lag, longest)) {
    std::vector<double> steps = steps_over(stamps, rows, lag);
    const double step = median(steps);
    if (slope.lag > 0 && (step - slope.step) * static_cast<double>(slope.lag) > scatter / 2) break;
    for (double& each : steps) each = std::abs(each - step);
    if (slope.lag == 0) scatter = median(steps) * static_cast<double>(lag);
    slope = {step, lag};
  }
  return slope;
}

// Returns the last row of each burst, which is the row with the least delay.
std::vector<size_t> burst_ends(std::span<const int64_t> stamps, double step) {
  std::vector<size_t> ends;
  for (size_t row = 0; row < stamps.size(); ++row) {
    if (row + 1 == stamps.size() || is_arrival(stamps[row], stamps[row + 1], step)) ends.push_back(row);
  }
  return ends;
}

struct Shape {
  double middle;
  DelayBand band;
};

// Pieces have equal numbers of arrivals, so a backlog that comes in one burst spoils only one of them.
Shape shape_of(std::span<const double> delays, const std::vector<size_t>& ends) {
  const size_t pieces =
      std::clamp<size_t>(ends.size() / 3, 1, std::max<size_t>(ends.size() / kPieceArrivals, 5));
  std::vector<double> middles;
  std::vector<double> lows;
  std::vector<double> highs;
  std::vector<double> bursts;
  for (size_t i = 0; i < pieces; ++i) {
    const size_t first = i * ends.size() / pieces;
    const size_t end = (i + 1) * ends.size() / pieces;
    const size_t first_row = first == 0 ? 0 : ends[first - 1] + 1;
    const auto piece = delays.subspan(first_row, ends[end - 1] + 1 - first_row);
    middles.push_back(median({piece.begin(), piece.end()}));
    lows.push_back(std::ranges::min(piece) - middles.back());
    highs.push_back(std::ranges::max(piece) - middles.back());
    bursts.push_back(static_cast<double>(piece.size()) / static_cast<double>(end - first));
  }
  // Short pieces show less than the whole width.
  const double widening = 1 + 4 * static_cast<double>(pieces) / static_cast<double>(ends.size());
  return {median(middles), DelayBand(widening * median(lows), widening * median(highs), median(bursts))};
}

}  // namespace

std::optional<Fit> first_fit(std::span<const int64_t> stamps, double span) {
  const std::vector<size_t> ends = burst_ends(stamps, span / static_cast<double>(stamps.size()));
  if (ends.size() < 2) return std::nullopt;
  const auto [step, lag] = median_step(stamps, ends);
  if (step <= 0) return std::nullopt;

  const int64_t anchor = stamps[ends[ends.size() / 2]];
  std::vector<double> delays(stamps.size());
  for (size_t row = 0; row < stamps.size(); ++row) {
    delays[row] = ticks_between(anchor, stamps[row]) - static_cast<double>(row) * step;
  }
  const Shape shape = shape_of(delays, ends);
  // Medians are rough, so the line counts for few rows and is soon outweighed.
  const double weight = 2 * static_cast<double>(lag) * shape.band.rows_per_arrival();
  return Fit{Line(anchor, shape.middle, step, weight), shape.band};
}

}  // namespace sig
