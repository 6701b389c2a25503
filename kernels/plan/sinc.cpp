#include "kernels/plan/sinc.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace sig {
namespace {

struct Promise {
  double band;  // The flat share of the lower Nyquist rate.
  double decibels;
};

// In the order of Quality. The stop bands have room for several images at once, and for rounding.
constexpr std::array<Promise, 3> kPromises = {{{0.80, 87}, {0.91, 128}, {0.95, 184}}};

constexpr int kMostDivisor = 16;
constexpr int kLongestLastStep = 128;

// The Bessel function I0 of twice the root of `quarter_square`. The series goes on smoothly below zero.
double bessel(double quarter_square) {
  double sum = 1;
  for (double k = 1, term = 1; std::abs(term) > 1e-17 * std::abs(sum); ++k)
    sum += term *= quarter_square / (k * k);
  return sum;
}

// A divisor of a whole step keeps every output on a row of the next stage.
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

// Kaiser's estimate, which runs short for few taps.
int FilterDesign::half() const {
  return static_cast<int>(
             std::ceil((decibels - 7.95) / (2.285 * 4 * std::numbers::pi * (stop_edge - pass_edge)))) +
         1;
}

std::vector<FilterDesign> design_cascade(Rational step, Quality quality, Split split) {
  const Promise promise = kPromises.at(static_cast<size_t>(quality));
  std::vector<FilterDesign> cascade;
  const bool is_one = split == Split::fewest_jobs && step <= kMostDivisor;
  while (!is_one && (split == Split::finest_edges ? step > kLongestLastStep : step >= 4)) {
    // Only what would fold onto the final band must go here.
    const int divisor = divisor_of(step, split);
    const double nyquist = 0.5 / step.to_double();
    cascade.push_back({divisor, promise.band * nyquist, 1.0 / divisor - nyquist, promise.decibels + 6});
    step = step / divisor;
  }
  const double nyquist = 0.5 / std::max(step.to_double(), 1.0);
  cascade.push_back({step, promise.band * nyquist, nyquist, promise.decibels});
  return cascade;
}

// Cubic interpolation among n phases for each zero crossing is off by about 2.3 / n^4.
SincWeights::SincWeights(const FilterDesign& design)
    : half_(design.half()),
      cutoff_((design.pass_edge + design.stop_edge) / 2),
      beta_(0.1102 * (design.decibels - 8.7)),
      phases_(static_cast<int>(std::ceil((design.decibels > 150 ? 512 : 128) * 2 * design.stop_edge))) {}

const std::vector<double>& SincWeights::tabled(int phase) {
  std::vector<double>& weights = table_[phase];
  for (auto i = static_cast<int>(weights.size()); i < 2 * half_; ++i) {
    const double distance = i - (half_ - 1) - static_cast<double>(phase) / phases_;
    const double angle = 2 * std::numbers::pi * cutoff_ * distance;
    const double window = bessel(beta_ * beta_ / 4 * (1 - distance * distance / (half_ * half_)));
    weights.push_back((angle == 0 ? 1 : std::sin(angle) / angle) * window);
  }
  return weights;
}

const std::vector<double>& SincWeights::at(double fraction) {
  const auto phase = static_cast<int>(fraction * phases_);
  const double t = fraction * phases_ - phase;
  const std::array lagrange = {-t * (t - 1) * (t - 2) / 6, (t + 1) * (t - 1) * (t - 2) / 2,
                               -(t + 1) * t * (t - 2) / 2, (t + 1) * t * (t - 1) / 6};
  weights_.assign(2 * half_, 0);
  for (int n = 0; n < 4; ++n) {
    if (lagrange[n] == 0) continue;
    const double* near = tabled(phase + n - 1).data();
    for (size_t i = 0; i < weights_.size(); ++i) weights_[i] += lagrange[n] * near[i];
  }
  const double scale = 1 / std::reduce(weights_.begin(), weights_.end());
  for (double& weight : weights_) weight *= scale;
  return weights_;
}

}  // namespace sig
