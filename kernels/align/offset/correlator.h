#pragma once

#include <cmath>
#include <complex>
#include <span>
#include <vector>

namespace sig {

// The sums over the places where two signals both have a sample.
struct PairSums {
  double count = 0;
  double x = 0;
  double y = 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;

  // Ignores a pair with a NaN.
  void add(double a, double b) {
    if (std::isnan(a + b)) return;
    *this = {count + 1, x + a, y + b, xx + a * a, yy + b * b, xy + a * b};
  }
  // The sums of the squared distances from the mean.
  [[nodiscard]] double energy_x() const { return xx - x * x / count; }
  [[nodiscard]] double energy_y() const { return yy - y * y / count; }
  // Pearson's coefficient.
  [[nodiscard]] double correlation() const {
    return (xy - x * y / count) / std::sqrt(energy_x() * energy_y());
  }
};

// Slides a pattern along blocks of a signal by FFT. Both may have NaN for missing samples (D. Padfield,
// "Masked object registration in the Fourier domain").
class Correlator {
 public:
  explicit Correlator(std::span<const double> pattern);

  [[nodiscard]] int64_t block_size() const { return std::ssize(roots_); }
  // How many places in a block hold the whole pattern.
  [[nodiscard]] int64_t places() const { return places_; }
  // Element i is for the pattern, as x, laid on the block from its sample i on.
  [[nodiscard]] std::vector<PairSums> slide(std::span<const double> block) const;

 private:
  using Spectrum = std::vector<std::complex<double>>;

  // Transforms `make(sample)`, with 0 for a missing sample. The frequencies are left in
  // bit-reversed order.
  template <class Make>
  [[nodiscard]] Spectrum transform(std::span<const double> samples, const Make& make) const;
  [[nodiscard]] Spectrum correlate(const Spectrum& pattern, Spectrum block) const;

  Spectrum roots_;  // Element n + k is exp(-iπk/n), for each power of two n.
  int64_t places_;
  Spectrum mask_;
  Spectrum values_;
  Spectrum mask_and_squares_;
};

}  // namespace sig
