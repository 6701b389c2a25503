#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace sig::command {

// Welch's estimate of a power spectral density: the mean over half-overlapping segments, each less its mean
// and under a Hann window. Segments with missing samples count only if no segment is whole.
class Welch {
 public:
  // `parts` is 2 for complex samples. Without a `length`, a segment is a quarter of the signal, up to 8192.
  Welch(int parts, std::optional<double> length);

  void add(std::complex<double> sample);
  // Adds missing samples.
  void skip(double count);
  // Throws Error if the signal is shorter than 8 samples.
  void finish();

  // After finish(). Bin k lies at k / length() times the rate. A real signal has the bins 1 to length() / 2,
  // and a complex one as many below 0.
  [[nodiscard]] int64_t length() const { return length_; }
  [[nodiscard]] int64_t first_bin() const { return parts_ == 2 ? -length_ / 2 : 1; }
  [[nodiscard]] int64_t last_bin() const { return parts_ == 2 ? length_ / 2 - 1 : length_ / 2; }
  // For a rate of 1. NaN if the signal has no values.
  [[nodiscard]] double density(int64_t bin) const;

 private:
  struct Transform;
  struct Sums {
    std::vector<double> power;
    double window_energy = 0;
  };

  void set_length(double wanted);
  void take_segments();
  void take_segment(const std::complex<double>* samples);

  int parts_;
  int64_t length_ = 0;
  std::shared_ptr<Transform> transform_;
  std::vector<std::complex<double>> pending_;
  Sums whole_;
  Sums patched_;
};

}  // namespace sig::command
