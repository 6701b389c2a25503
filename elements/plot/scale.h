#pragma once

#include <string>
#include <vector>

namespace sig {

// Maps a range of values onto pixels. A long double holds the difference of any two doubles, and an epoch
// time to the nanosecond.
class Scale {
 public:
  // An empty range is widened around its value.
  Scale(long double least, long double most, double first_pixel, double last_pixel);

  [[nodiscard]] double operator()(long double value) const {
    return first_pixel_ + pixels_ * static_cast<double>((value - least_) / (most_ - least_));
  }
  [[nodiscard]] long double least() const { return least_; }
  [[nodiscard]] long double length() const { return most_ - least_; }

  struct Tick {
    long double value;
    double pixel;
    std::string text;
  };
  // Returns up to about `count` ticks at round values. Each label shows (value - zero) / unit.
  [[nodiscard]] std::vector<Tick> ticks(int count, long double zero = 0, long double unit = 1) const;

 private:
  long double least_;
  long double most_;
  double first_pixel_;
  double pixels_;
};

}  // namespace sig
