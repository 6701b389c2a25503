#pragma once

#include <span>
#include <vector>

#include "kernels/base/temporary_file.h"

namespace sig {

// One evenly sampled signal with gaps, which can be read again at any coarser step. Samples are numbered from
// 0. All but the newest 4 MiB of them lie in a temporary file, and long gaps take no room.
class Trace {
 public:
  // `step` is in seconds, and a power of two, so that any two traces can be read at one step.
  explicit Trace(double step) : step_(step) {}

  // Adds samples from number `first` on, which must be at least end(). NaN is missing.
  void add(int64_t first, std::span<const double> values);

  [[nodiscard]] double step() const { return step_; }
  // The number after that of the last sample.
  [[nodiscard]] int64_t end() const { return runs_.empty() ? 0 : runs_.back().end(); }
  // Returns `number`, or if that lies in a long gap the number after the gap. INT64_MAX from end() on.
  [[nodiscard]] int64_t skip_gap(int64_t number) const;
  // Smaller differences between samples may be due to rounding.
  [[nodiscard]] double resolution() const { return largest_ * 0x1p-22; }

  // The means of `count` bins of `stride` samples each, from sample `first` on, which may be negative. A bin
  // that lacks more than a quarter of its samples, or reaches past an end, is NaN.
  [[nodiscard]] std::vector<double> means(int64_t first, int64_t stride, int64_t count) const;

 private:
  // Samples that are stored one after another.
  struct Run {
    int64_t first;
    int64_t count;
    int64_t place;  // Among all stored samples.

    [[nodiscard]] int64_t end() const { return first + count; }
  };

  [[nodiscard]] int64_t filed() const { return file_.size() / static_cast<int64_t>(sizeof(float)); }
  [[nodiscard]] std::vector<Run>::const_iterator first_run_after(int64_t number) const;
  // Returns at least one and at most `count` stored samples. They may lie in `buffer`.
  std::span<const float> load(int64_t place, int64_t count, std::vector<float>& buffer) const;

  double step_;
  double largest_ = 0;
  std::vector<Run> runs_;
  TemporaryFile file_{"the column to find an offset from"};
  std::vector<float> newest_;
};

}  // namespace sig
