#include "kernels/align/offset/correlator.h"

#include <algorithm>
#include <bit>
#include <numbers>

namespace sig {
namespace {

// The operator of std::complex checks for infinities, which keeps loops from being vectorised.
std::complex<double> plain_product(std::complex<double> a, std::complex<double> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace

template <class Make>
Correlator::Spectrum Correlator::transform(std::span<const double> samples, const Make& make) const {
  Spectrum data(roots_.size());
  for (size_t i = 0; i < samples.size(); ++i) {
    if (!std::isnan(samples[i])) data[i] = make(samples[i]);
  }
  for (size_t half = data.size() / 2; half > 0; half /= 2) {
    for (size_t first = 0; first < data.size(); first += 2 * half) {
      for (size_t i = first; i < first + half; ++i) {
        const std::complex<double> difference = data[i] - data[i + half];
        data[i] += data[i + half];
        data[i + half] = plain_product(difference, roots_[half + i - first]);
      }
    }
  }
  return data;
}

Correlator::Spectrum Correlator::correlate(const Spectrum& pattern, Spectrum block) const {
  const double scale = 1 / static_cast<double>(block.size());
  for (size_t i = 0; i < block.size(); ++i) block[i] = plain_product(block[i], std::conj(pattern[i])) * scale;
  for (size_t half = 1; half < block.size(); half *= 2) {
    for (size_t first = 0; first < block.size(); first += 2 * half) {
      for (size_t i = first; i < first + half; ++i) {
        const std::complex<double> turned =
            plain_product(block[i + half], std::conj(roots_[half + i - first]));
        block[i + half] = block[i] - turned;
        block[i] += turned;
      }
    }
  }
  return block;
}

// Each complex transform carries two real signals.
Correlator::Correlator(std::span<const double> pattern)
    : roots_(std::bit_ceil(std::max<size_t>(2 * pattern.size(), 1024))),
      places_(std::ssize(roots_) - std::ssize(pattern) + 1) {
  for (size_t i = 1; i < roots_.size(); ++i) {
    const auto half = static_cast<double>(std::bit_floor(i));
    roots_[i] = std::polar(1.0, -std::numbers::pi * (static_cast<double>(i) - half) / half);
  }
  mask_ = transform(pattern, [](double) { return 1.0; });
  values_ = transform(pattern, [](double x) { return x; });
  mask_and_squares_ = transform(pattern, [](double x) { return std::complex(1.0, -x * x); });
}

std::vector<PairSums> Correlator::slide(std::span<const double> block) const {
  const Spectrum count_xx = correlate(mask_and_squares_, transform(block, [](double) { return 1.0; }));
  const Spectrum x_xy = correlate(values_, transform(block, [](double y) { return std::complex(1.0, y); }));
  const Spectrum y_yy = correlate(mask_, transform(block, [](double y) { return std::complex(y, y * y); }));
  std::vector<PairSums> sums(places_);
  for (size_t i = 0; i < sums.size(); ++i) {
    sums[i] = {std::round(count_xx[i].real()),
               x_xy[i].real(),
               y_yy[i].real(),
               count_xx[i].imag(),
               y_yy[i].imag(),
               x_xy[i].imag()};
  }
  return sums;
}

}  // namespace sig
