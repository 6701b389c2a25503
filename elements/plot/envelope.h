#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <vector>

namespace sig {

// The min/max envelope of a trace of any length, in a few thousand bins, each narrower than a pixel. The bins
// double in width when there are too many, so one pass is enough and a short trace keeps every point.
class Envelope {
 public:
  struct Point {
    int64_t knot;
    double value;  // NaN if it is missing.
  };

  struct Bin {
    Point first;
    Point last;
    double least = INFINITY;
    double most = -INFINITY;
    double longest_step = 0;
    bool has_missing = false;
  };

  Envelope() = default;
  // Starts with bins of 2^shift knots.
  explicit Envelope(int shift) : shift_(shift) {}

  // Knots may come in any order.
  void add(int64_t knot, double value) {
    const bool is_sample = std::isfinite(value);
    add({{knot, is_sample ? value : NAN},
         {knot, is_sample ? value : NAN},
         is_sample ? value : INFINITY,
         is_sample ? value : -INFINITY,
         0,
         !is_sample});
  }
  // Adds points that lie in one bin.
  void add(const Bin& points) {
    const int64_t knot = points.first.knot;
    if (current_ == nullptr || knot >> shift_ != current_->first.knot >> shift_) move_to(knot);
    take(*current_, points);
  }
  // Keeps one earlier bin, from which a line can be drawn.
  void forget_before(int64_t knot);
  // The bins in order, merged into bins of 2^shift knots where those are wider.
  [[nodiscard]] std::vector<Bin> merged(int shift) const;

  [[nodiscard]] const std::map<int64_t, Bin>& bins() const { return bins_; }

  static double step(const Point& from, const Point& to) {
    return static_cast<double>(static_cast<uint64_t>(to.knot) - static_cast<uint64_t>(from.knot));
  }

 private:
  static void take(Bin& bin, const Bin& more) {
    const double between = more.first.knot > bin.last.knot ? step(bin.last, more.first) : 0;
    bin.longest_step = std::max(bin.longest_step, std::max(more.longest_step, between));
    if (more.first.knot <= bin.first.knot) bin.first = more.first;
    if (more.last.knot >= bin.last.knot) bin.last = more.last;
    bin.least = std::min(bin.least, more.least);
    bin.most = std::max(bin.most, more.most);
    bin.has_missing |= more.has_missing;
  }

  void move_to(int64_t knot);

  std::map<int64_t, Bin> bins_;  // By knot >> shift_.
  Bin* current_ = nullptr;
  int shift_ = 0;
};

}  // namespace sig
