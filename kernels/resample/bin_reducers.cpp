// The bin methods that have no SIMD kernel.
#include <algorithm>
#include <numeric>
#include <optional>

#include <utility>
#include "kernels/base/rows.h"
#include "kernels/resample/mean.h"
#include "kernels/resample/reducer.h"
#include "kernels/times/bin_cursor.h"

namespace sig {
namespace {

// See joins_residuals(). A long double holds every integer of 64 bits.
long double joined(const Value& value) { return static_cast<long double>(value.part[0]) + value.part[1]; }

bool needs_residual(long double number) {
  return std::abs(number) >= kLeastLongInteger && std::abs(number) <= 0x1p64;
}

Value with_residual(long double number) {
  const auto rounded = static_cast<double>(number);
  if (std::isnan(rounded)) return filled(NAN);
  return {{rounded, needs_residual(number) ? static_cast<double>(std::round(number - rounded)) : 0}};
}

long double exact_difference(const Value& a, const Value& b) {
  return needs_residual(a.part[0]) || needs_residual(b.part[0]) ? joined(a) - joined(b)
                                                                : a.part[0] - b.part[0];
}

template <class T>
T median_of(std::vector<T>& values) {
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, upper);
  const T lower = values.size() % 2 == 0 ? *std::max_element(values.begin(), upper) : *upper;
  return lower == *upper ? lower : std::midpoint(lower, *upper);
}

// A statistic of the values in each bin, whatever their times.
class Statistic final : public Reducer {
 public:
  Statistic(const Track& track, const OutputTimes& times, bool labels_end)
      : track_(track), bin_(times, labels_end) {}

  void refresh() override {
    if (count_ > 0) bin_.go_to(bin_.row());
  }

  void add(int64_t knot, const Value& value) override {
    if (count_ == 0) {
      bin_.go_to(bin_.row_of(knot));
    } else if (knot > bin_.last_knot()) {
      finish();
      bin_.advance_to(knot);
    }
    if (++count_ == 1 || track_.method == Method::last) picked_ = value;
    if (track_.method == Method::mean) mean_.add(track_, knot, value, 1);
    if (track_.method == Method::median)
      needs_residual(value.part[0]) ? long_values_.push_back(joined(value))
                                    : values_.push_back(value.part[0]);
    if (track_.method != Method::deviation) return;
    // Welford's update, on differences from the first value.
    const auto difference = static_cast<double>(exact_difference(value, picked_));
    const double surprise = difference - centre_;
    centre_ += surprise / static_cast<double>(count_);
    squares_ += surprise * (difference - centre_);
  }

  int64_t settle(int64_t knot) override {
    if (knot > bin_.last_knot()) finish();
    return count_ > 0 ? bin_.row() : bin_.row_of(knot);
  }

  void finish() override {
    if (count_ == 0) return;
    results.push_back({bin_.row(), result()});
    count_ = 0;
    centre_ = squares_ = 0;
    mean_ = {};
    values_.clear();
    long_values_.clear();
  }

 private:
  Value result() {
    switch (track_.method) {
      case Method::mean:
        return mean_.result(track_);
      case Method::median:
        if (long_values_.empty()) return with_residual(median_of(values_));
        long_values_.insert(long_values_.end(), values_.begin(), values_.end());
        return with_residual(median_of(long_values_));
      case Method::deviation:
        return with_residual(count_ > 1 ? std::sqrt(squares_ / static_cast<double>(count_ - 1)) : NAN);
      case Method::count:
        return filled(static_cast<double>(count_));
      default:
        return picked_;
    }
  }

  const Track& track_;
  BinCursor bin_;
  int64_t count_ = 0;  // This and the rest are of the open bin.
  Value picked_{};
  Mean mean_;
  std::vector<double> values_;
  std::vector<long double> long_values_;
  double centre_ = 0;
  double squares_ = 0;
};

// `average` and `increase`, which divide the time between two samples among the bins that it crosses.
class Integral final : public Reducer {
 public:
  Integral(const Track& track, const OutputTimes& times, bool labels_end)
      : track_(track), times_(times), bin_(times, false), shift_(labels_end ? 1 : 0) {}

  void refresh() override {
    if (is_open_) bin_.go_to(bin_.row());
  }

  void add(int64_t knot, const Value& value) override {
    if (last_knot_) {
      const bool is_reset = value.part[0] >= 0 && 2 * value.part[0] < last_.part[0];
      spread(static_cast<double>(knot - *last_knot_),
             track_.method == Method::increase ? exact_difference(value, is_reset ? Value{} : last_) : 0);
    }
    if (!is_open_ || knot > bin_.last_knot()) open(bin_.row_of(knot));
    has_sample_ = true;
    last_knot_ = knot;
    last_ = value;
  }

  void end_run(double hold) override {
    if (last_knot_ && track_.method == Method::average) spread(hold, 0);
    last_knot_.reset();
  }

  int64_t settle(int64_t knot) override {
    if (!last_knot_ && knot > bin_.last_knot()) finish();
    return (is_open_ ? bin_.row() : bin_.row_of(knot)) + shift_;
  }

  void finish() override {
    if (!std::exchange(is_open_, false)) return;
    if (track_.method == Method::increase && (has_sample_ || !mean_.is_empty())) {
      results.push_back({bin_.row() + shift_, with_residual(growth_)});
    } else if (!mean_.is_empty()) {
      results.push_back({bin_.row() + shift_, mean_.result(track_)});
    }
    mean_ = {};
    growth_ = 0;
    has_sample_ = false;
  }

 private:
  void open(int64_t row) {
    const bool is_next = is_open_ && row == bin_.row() + 1;
    finish();
    is_next ? bin_.advance() : bin_.go_to(row);
    is_open_ = true;
  }

  // The distance from the last sample to the end of the open bin.
  [[nodiscard]] double distance_to_end(int64_t knot) const {
    return static_cast<double>(Int128{bin_.end().whole} - knot) + bin_.end().fraction;
  }

  // Divides `length` knot units after the last sample, and the `growth` in them, among the wanted bins.
  void spread(double length, long double growth) {
    const int64_t knot = last_knot_.value_or(0);
    if (length == 0) growth_ += growth;
    for (double from = 0; from < length;) {
      const double to = std::min(distance_to_end(knot), length);
      mean_.add(track_, knot, last_, to - from);
      const double share = (to - from) / length;
      growth_ += needs_residual(growth) ? growth * share : static_cast<double>(growth) * share;
      const auto [least, end] =
          to < length ? times_.wanted(bin_.row() + 1 + shift_, INT64_MAX) : std::pair<int64_t, int64_t>();
      if (least >= end) return;
      from = to;
      if (least - shift_ > bin_.row() + 1) {
        // Skips to the bin before the first wanted one, if the length reaches that far.
        BinCursor before = bin_;
        before.go_to(least - shift_ - 1);
        from = static_cast<double>(Int128{before.end().whole} - knot) + before.end().fraction;
        if (from >= length) return;
      }
      open(least - shift_);
    }
  }

  const Track& track_;
  const OutputTimes& times_;
  BinCursor bin_;
  int shift_;                         // From bin_'s rows to the output's.
  std::optional<int64_t> last_knot_;  // Unset between runs.
  Value last_{};
  bool is_open_ = false;
  bool has_sample_ = false;  // This and the rest are of the open bin.
  Mean mean_;
  long double growth_ = 0;
};

}  // namespace

std::unique_ptr<Reducer> make_bin_reducer(const Track& track, const OutputTimes& times, bool labels_end) {
  if (is_integral(track.method)) return std::make_unique<Integral>(track, times, labels_end);
  return std::make_unique<Statistic>(track, times, labels_end);
}

}  // namespace sig
