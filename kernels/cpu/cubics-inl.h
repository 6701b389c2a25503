// Compiled once for each instruction set, so its guard toggles as Highway's own do.
#if defined(SIG_KERNELS_CPU_CUBICS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_KERNELS_CPU_CUBICS_INL_H
#undef SIG_KERNELS_CPU_CUBICS_INL_H
#else
#define SIG_KERNELS_CPU_CUBICS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "kernels/methods/interpolate.h"

// The cubics of pchip and the spline for a whole curve, in plain loops that the compiler turns into vectors.
HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// At fraction t of interval k, a cubic lies t·(1 − t)·((1 − t)·starts[k] + t·ends[k]) above the straight
// line. Both have an entry for each part of each knot.
struct Cubics {
  double* HWY_RESTRICT starts;
  double* HWY_RESTRICT ends;
};

// The fewest knots that these functions accept, so that the equations of the two ends do not overlap.
constexpr int64_t kLeastKnots = 2 * kEndKnots + 2;

HWY_INLINE double multiply_add(double a, double b, double c) {
  return HWY_NATIVE_FMA ? __builtin_fma(a, b, c) : a * b + c;
}

inline void fit_pchip(const Curve<double>& curve, Cubics cubics) {
  const double* HWY_RESTRICT x = curve.knots;
  const double* HWY_RESTRICT y = curve.values;
  const int64_t last = curve.count - 1;
  double* HWY_RESTRICT secants = cubics.ends;
  double* HWY_RESTRICT slopes = cubics.starts;
  for (int64_t k = 0; k < last; ++k) secants[k] = (y[k + 1] - y[k]) / (x[k + 1] - x[k]);
  for (int64_t i = 1; i < last; ++i) {
    const double before = secants[i - 1];
    const double after = secants[i];
    const double left = 2 * (x[i + 1] - x[i]) + (x[i] - x[i - 1]);
    const double right = (x[i + 1] - x[i]) + 2 * (x[i] - x[i - 1]);
    const double mean = before * ((left + right) * after / (left * after + right * before));
    slopes[i] = before * std::copysign(1.0, after) > 0 ? mean : 0;
  }
  slopes[0] = pchip_slope(curve, 0);
  slopes[last] = pchip_slope(curve, last);
  for (int64_t k = 0; k < last; ++k) {
    cubics.ends[k] = (y[k + 1] - y[k]) - (x[k + 1] - x[k]) * slopes[k + 1];
    cubics.starts[k] = (x[k + 1] - x[k]) * slopes[k] - (y[k + 1] - y[k]);
  }
}

// Solves the equations of spline.h by two sweeps.
template <int kParts>
class SplineFit {
  static constexpr int64_t kBlock = 128;

 public:
  // `scales` has room for a number for each knot.
  SplineFit(const Curve<double>& curve, Cubics cubics, double* scales)
      : curve_(curve), x_(curve.knots), y_(curve.values), cubics_(cubics), scales_(scales) {}

  void run() {
    const int64_t count = curve_.count;
    for (int64_t i = 1; i + 1 < count; ++i) scales_[i] = 1 / (x_[i + 1] - x_[i - 1]);
    for (int64_t first = 0; first < count; first += kBlock) {
      set_up(first, std::min(first + kBlock, count));
      sweep_forward(first, std::min(first + kBlock, count));
    }
    double moment[kParts] = {};
    for (int64_t i = count - 1; i >= 0; --i) {
      for (int p = 0; p < kParts; ++p)
        moments()[i * kParts + p] = moment[p] =
            multiply_add(backward()[i], moment[p], moments()[i * kParts + p]);
    }
    to_cubics();
  }

 private:
  // Until to_cubics(), the cubics' arrays hold the moments and the backward factors.
  [[nodiscard]] double* moments() const { return cubics_.starts; }
  [[nodiscard]] double* backward() const { return cubics_.ends; }

  void set_up(int64_t first, int64_t end) {
    const double* HWY_RESTRICT x = x_;
    const double* HWY_RESTRICT y = y_;
    const double* HWY_RESTRICT scales = scales_;
    const int64_t inner_first = std::clamp<int64_t>(kEndKnots, first, end);
    const int64_t inner_end = std::clamp<int64_t>(curve_.count - kEndKnots, inner_first, end);
    for (int64_t i = inner_first; i < inner_end; ++i) {
      const double left = x[i] - x[i - 1];
      const double right = x[i + 1] - x[i];
      const double half = (left + right) / 2;
      below_[i - first] = (half * scales[i - 1]) * (left * scales[i - 1]);
      above_[i - first] = (half * scales[i + 1]) * (right * scales[i + 1]);
      const double factor = half / (left * right);
      for (int p = 0; p < kParts; ++p) {
        const double* at = y + i * kParts + p;
        sides_[(i - first) * kParts + p] =
            (factor * left) * (at[kParts] - at[0]) - (factor * right) * (at[0] - at[-kParts]);
      }
    }
    for (int64_t i = first; i < inner_first; ++i) set_up_end(i, i - first);
    for (int64_t i = inner_end; i < end; ++i) set_up_end(i, i - first);
  }

  void set_up_end(int64_t i, int64_t place) {
    const Equation equation = spline_equation(curve_, i, curve_.rule.ends);
    below_[place] = equation.below;
    above_[place] = equation.above;
    for (int p = 0; p < kParts; ++p) {
      const double* at = y_ + i * kParts + p;
      sides_[place * kParts + p] = (i > 0 ? equation.left * (at[0] - at[-kParts]) : 0) +
                                   (i + 1 < curve_.count ? equation.right * (at[kParts] - at[0]) : 0);
    }
  }

  // Each pivot is a ratio of two determinants, so that no iteration waits for a division. The determinant at
  // most halves at each knot, and restarts from 1 in each block to avoid underflow.
  void sweep_forward(int64_t first, int64_t end) {
    double* HWY_RESTRICT to = moments() + first * kParts;
    double* HWY_RESTRICT factors = backward() + first;
    double determinant = 1;
    double carried = first > 0 ? factors[-1] : 0;
    double sums[kParts];
    for (int p = 0; p < kParts; ++p) sums[p] = first > 0 ? to[p - kParts] : 0;
    for (int64_t i = 0; i < end - first; ++i) {
      const double next = multiply_add(below_[i], carried, determinant);
      const double pivot = determinant / next;
      carried = -above_[i] * determinant;
      determinant = next;
      factors[i] = -above_[i] * pivot;
      for (int p = 0; p < kParts; ++p)
        to[i * kParts + p] = sums[p] =
            multiply_add(-below_[i] * pivot, sums[p], sides_[i * kParts + p] * pivot);
    }
  }

  void to_cubics() {
    const double* HWY_RESTRICT x = x_;
    const double* HWY_RESTRICT scales = scales_;
    double* HWY_RESTRICT starts = cubics_.starts;
    double* HWY_RESTRICT ends = cubics_.ends;
    constexpr int kOuter = 2 * kEndKnots;
    const auto outer = [&](int n) { return n < kEndKnots ? n : curve_.count - 1 - kOuter + n; };
    double bends[kOuter][kParts][2];
    for (int n = 0; n < kOuter; ++n) {
      const Curvature c = curvature(curve_, outer(n), curve_.rule.ends);
      const double square = curve_(outer(n)) * curve_(outer(n));
      for (int p = 0; p < kParts; ++p) {
        const double* u = starts + (outer(n) + c.shift) * kParts + p;
        bends[n][p][0] = square * c.left[0] * u[0] + square * c.left[1] * u[kParts];
        bends[n][p][1] = square * c.right[0] * u[0] + square * c.right[1] * u[kParts];
      }
    }
    const auto set = [&](int64_t place, double left, double right) {
      starts[place] = -(2 * left + right);
      ends[place] = -(left + 2 * right);
    };
    for (int64_t k = kEndKnots; k < outer(kEndKnots); ++k) {
      const double first = (x[k + 1] - x[k]) * scales[k];
      const double second = (x[k + 1] - x[k]) * scales[k + 1];
      for (int p = 0; p < kParts; ++p)
        set(k * kParts + p, first * first * starts[k * kParts + p],
            second * second * starts[(k + 1) * kParts + p]);
    }
    for (int n = 0; n < kOuter; ++n) {
      for (int p = 0; p < kParts; ++p) set(outer(n) * kParts + p, bends[n][p][0], bends[n][p][1]);
    }
  }

  const Curve<double>& curve_;
  const double* x_;
  const double* y_;
  Cubics cubics_;
  double* scales_;
  double below_[kBlock];
  double above_[kBlock];
  double sides_[kBlock * kParts];
};

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
