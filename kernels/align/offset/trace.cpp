#include "kernels/align/offset/trace.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sig {

void Trace::add(int64_t first, std::span<const double> values) {
  constexpr int64_t kLongestStoredGap = 1024;
  constexpr size_t kMostInMemory = 1 << 20;
  if (runs_.empty() || first - end() > kLongestStoredGap)
    runs_.push_back({first, 0, filed() + std::ssize(newest_)});
  newest_.insert(newest_.end(), first - end(), NAN);
  for (const double value : values) {
    const bool fits = std::abs(value) <= std::numeric_limits<float>::max();
    newest_.push_back(fits ? static_cast<float>(value) : NAN);
    if (fits) largest_ = std::max(largest_, std::abs(value));
  }
  runs_.back().count = first + std::ssize(values) - runs_.back().first;
  if (newest_.size() < kMostInMemory) return;
  file_.append(newest_.data(), newest_.size() * sizeof(float));
  newest_.clear();
}

std::vector<Trace::Run>::const_iterator Trace::first_run_after(int64_t number) const {
  return std::ranges::upper_bound(runs_, number, {}, &Run::end);
}

int64_t Trace::skip_gap(int64_t number) const {
  const auto run = first_run_after(number);
  return run == runs_.end() ? INT64_MAX : std::max(number, run->first);
}

std::span<const float> Trace::load(int64_t place, int64_t count, std::vector<float>& buffer) const {
  constexpr int64_t kMostAtOnce = 1 << 15;
  if (place >= filed()) return std::span(newest_).subspan(place - filed(), count);
  buffer.resize(std::min({count, filed() - place, kMostAtOnce}));
  file_.read(place * static_cast<int64_t>(sizeof(float)), buffer.data(), buffer.size() * sizeof(float));
  return buffer;
}

std::vector<double> Trace::means(int64_t first, int64_t stride, int64_t count) const {
  std::vector<double> sums(count);
  std::vector<int64_t> counts(count);
  std::vector<float> buffer;
  const int64_t last = first + stride * count;
  for (auto run = first_run_after(first); run != runs_.end() && run->first < last; ++run) {
    const int64_t end = std::min(run->end(), last);
    for (int64_t number = std::max(run->first, first); number < end;) {
      std::span<const float> samples = load(run->place + number - run->first, end - number, buffer);
      for (int64_t bin = (number - first) / stride; !samples.empty(); ++bin) {
        const int64_t taken = std::min(first + (bin + 1) * stride - number, std::ssize(samples));
        double sum = 0;
        int64_t present = 0;
        for (const float sample : samples.first(taken)) {
          sum += std::isnan(sample) ? 0 : sample;
          present += std::isnan(sample) ? 0 : 1;
        }
        sums[bin] += sum;
        counts[bin] += present;
        samples = samples.subspan(taken);
        number += taken;
      }
    }
  }
  for (int64_t bin = 0; bin < count; ++bin) {
    // A bin that an end cuts short is off by a little. Two traces would match by those errors alone.
    const bool is_inside = first + bin * stride >= 0 && first + (bin + 1) * stride <= end();
    sums[bin] =
        is_inside && 4 * counts[bin] >= 3 * stride ? sums[bin] / static_cast<double>(counts[bin]) : NAN;
  }
  return sums;
}

}  // namespace sig
