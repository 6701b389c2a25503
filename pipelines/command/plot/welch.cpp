#include "pipelines/command/plot/welch.h"

#include <gst/fft/gstfftf64.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "elements/audio/media_library.h"
#include "kernels/base/error.h"

#define SIG_FFT(function) SIG_MEDIA("libgstfft-1.0.so.0", function)

namespace sig::command {
namespace {

constexpr int64_t kShortestSegment = 8;
constexpr int64_t kUsualSegment = 8192;
constexpr int64_t kLongestSegment = 1 << 18;

bool is_present(std::complex<double> sample) {
  return std::isfinite(sample.real()) && std::isfinite(sample.imag());
}

}  // namespace

struct Welch::Transform {
  explicit Transform(int64_t length)
      : fft(SIG_FFT(gst_fft_f64_new)(static_cast<gint>(length), FALSE), SIG_FFT(gst_fft_f64_free)),
        window(length),
        input(length) {
    for (int64_t i = 0; i < length; ++i)
      window[i] =
          0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length));
    for (auto& part : outputs) part.resize(length / 2 + 1);
  }

  std::unique_ptr<GstFFTF64, void (*)(GstFFTF64*)> fft;
  std::vector<double> window;
  std::vector<double> input;
  std::array<std::vector<GstFFTF64Complex>, 2> outputs;  // Of the real parts, and of the imaginary parts.
};

Welch::Welch(int parts, std::optional<double> length) : parts_(parts) {
  if (length) set_length(*length + 0.5);
}

// Takes the longest length up to `wanted` that is even and has no prime factor above 5.
void Welch::set_length(double wanted) {
  length_ = static_cast<int64_t>(std::clamp<double>(wanted, kShortestSegment, kLongestSegment)) / 2 * 2;
  for (;; length_ -= 2) {
    int64_t rest = length_;
    for (const int factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) break;
  }
  transform_ = std::make_shared<Transform>(length_);
  whole_.power.assign(length_, 0);
  patched_ = whole_;
}

void Welch::add(std::complex<double> sample) {
  pending_.push_back(sample);
  if (length_ == 0 && std::ssize(pending_) == 4 * kUsualSegment) set_length(kUsualSegment);
  if (length_ > 0 && std::ssize(pending_) >= length_) take_segments();
}

// No segment is longer than this, so a longer gap would change nothing.
void Welch::skip(double count) {
  const auto most = static_cast<double>(length_ > 0 ? length_ : kUsualSegment);
  for (auto left = static_cast<int64_t>(std::min(count, most)); left > 0; --left) add(NAN);
}

void Welch::finish() {
  if (whole_.window_energy + patched_.window_energy > 0) return;
  const auto count = static_cast<double>(pending_.size());
  if (length_ == 0 && count < kShortestSegment)
    throw Error("a spectrum needs at least {} rows", kShortestSegment);
  set_length(length_ > 0 ? count : std::max(count / 4, std::min(count, 64.0)));
  take_segments();
}

void Welch::take_segments() {
  int64_t first = 0;
  for (; first + length_ <= std::ssize(pending_); first += length_ / 2) take_segment(&pending_[first]);
  pending_.erase(pending_.begin(), pending_.begin() + first);
}

void Welch::take_segment(const std::complex<double>* samples) {
  Transform& transform = *transform_;
  std::complex<double> mean = 0;
  int64_t count = 0;
  double weight = 0;
  double energy = 0;
  for (int64_t i = 0; i < length_; ++i) {
    if (!is_present(samples[i])) continue;
    mean += transform.window[i] * samples[i];
    weight += transform.window[i];
    energy += transform.window[i] * transform.window[i];
    ++count;
  }
  if (weight == 0 || (count < length_ && whole_.window_energy > 0)) return;
  mean /= weight;  // A plain mean would leave a false peak in the first bin.
  for (int part = 0; part < parts_; ++part) {
    for (int64_t i = 0; i < length_; ++i) {
      const std::complex<double> sample = is_present(samples[i]) ? samples[i] - mean : 0;
      transform.input[i] = transform.window[i] * (part == 0 ? sample.real() : sample.imag());
    }
    SIG_FFT(gst_fft_f64_fft)(transform.fft.get(), transform.input.data(), transform.outputs.at(part).data());
  }
  Sums& sums = count == length_ ? whole_ : patched_;
  sums.window_energy += energy;
  for (int64_t bin = first_bin(); bin <= last_bin(); ++bin) {
    // The spectrum of a real part is its own conjugate below 0.
    const GstFFTF64Complex& real = transform.outputs[0][std::abs(bin)];
    const GstFFTF64Complex& imaginary = transform.outputs[1][std::abs(bin)];
    const double sign = bin < 0 ? -1 : 1;
    sums.power[bin - first_bin()] +=
        std::norm(std::complex(real.r - sign * imaginary.i, sign * real.i + imaginary.r));
  }
}

double Welch::density(int64_t bin) const {
  const Sums& sums = whole_.window_energy > 0 ? whole_ : patched_;
  // A real signal's power below 0 is counted with that above.
  const double sides = parts_ == 1 && bin < last_bin() ? 2 : 1;
  return sums.window_energy > 0 ? sides * sums.power[bin - first_bin()] / sums.window_energy : NAN;
}

}  // namespace sig::command
