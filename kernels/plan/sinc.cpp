#include "kernels/plan/sinc.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace sig {
namespace {

struct Promise {
  double band;  // The passband, as a fraction of the lower Nyquist frequency.
  double decibels;
};

// In the order of Quality. The stop bands have room for several images at once, and for rounding.
constexpr std::array<Promise, 3> kPromises = {{{0.80, 87}, {0.91, 128}, {0.95, 184}}};

constexpr int kMostDivisor = 16;
constexpr int kLongestLastStep = 128;

// Returns the Bessel function I0(x), given x²/4. The series continues smoothly for negative arguments.
double bessel(double quarter_square) {
  double sum = 1;
  for (double k = 1, term = 1; std::abs(term) > 1e-17 * std::abs(sum); ++k)
    sum += term *= quarter_square / (k * k);
  return sum;
}

// Picks a stage's decimation factor. Dividing an integer step keeps every output on a row of the next stage.
int divisor_of(const Rational& step, Split split) {
  const auto most = static_cast<int>(std::min<Int128>((step / 2).floor(), kMostDivisor));
  const int best = split == Split::finest_edges
                       ? static_cast<int>(std::min<Int128>((step / kLongestLastStep).ceil(), most))
                       : most;
  for (int distance = 0; step.den() == 1 && distance < kMostDivisor; ++distance) {
    for (const int divisor : {best + distance, best - distance}) {
      if (divisor >= 2 && divisor <= most && step.num() % divisor == 0) return divisor;
    }
  }
  return best;
}

}  // namespace

// Kaiser's estimate of the length, plus 1 because it is too low for short filters.
int FilterDesign::half() const {
  const int rows = static_cast<int>(std::ceil((decibels - 7.95) /
                                              (2.285 * 4 * std::numbers::pi * (stop_edge - pass_edge)))) +
                   1;
  return form == FilterForm::polynomial ? std::max((rows + 3) / 4 * 4, 8) : rows;  // Whole vectors of taps.
}

std::vector<double> FilterDesign::weights(double fraction) const {
  const int reach = half();
  const double beta = 0.1102 * (decibels - 8.7);
  std::vector<double> all;
  for (int i = 0; i < 2 * reach; ++i) {
    const double distance = i - (reach - 1) - fraction;
    const double angle = 2 * std::numbers::pi * ((pass_edge + stop_edge) / 2) * distance;
    const double window = bessel(beta * beta / 4 * (1 - distance * distance / (reach * reach)));
    all.push_back((angle == 0 ? 1 : std::sin(angle) / angle) * window);
  }
  const double scale = 1 / std::reduce(all.begin(), all.end());
  for (double& weight : all) weight *= scale;
  return all;
}

std::vector<FilterDesign> design_cascade(Rational step, Quality quality, Split split) {
  const Promise promise = kPromises.at(static_cast<size_t>(quality));
  std::vector<FilterDesign> cascade;
  const bool is_one = split == Split::fewest_jobs && step <= kMostDivisor;
  while (!is_one && (split == Split::finest_edges ? step > kLongestLastStep : step >= 4)) {
    // An early stage need only remove what would alias into the final band.
    const int divisor = divisor_of(step, split);
    const double nyquist = 0.5 / step.to_double();
    cascade.push_back({divisor, promise.band * nyquist, 1.0 / divisor - nyquist, promise.decibels + 6});
    step = step / divisor;
  }
  const double nyquist = 0.5 / std::max(step.to_double(), 1.0);
  const bool is_simple = step.num() <= 3 && step.den() <= 4;
  const FilterForm form = split == Split::by_fft ? FilterForm::fft : FilterForm::direct;
  if ((split != Split::by_fft && split != Split::oversampled) || is_simple) {
    cascade.push_back({step, promise.band * nyquist, nyquist, promise.decibels, form});
    return cascade;
  }
  // The sharp filter leaves the band oversampled at least twice, so the last need only remove its images. It
  // has an output on every input row, which keeps the ends of a column exact.
  const int up = step < 2 ? 2 : 1;
  cascade.push_back({Rational(1, up), promise.band * nyquist, nyquist, promise.decibels, form});
  cascade.push_back(
      {step * up, nyquist / up, 1 - nyquist / up, promise.decibels + 6, FilterForm::polynomial});
  return cascade;
}

}  // namespace sig
