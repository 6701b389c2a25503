// Compiled once for each instruction set, so its guard toggles as Highway's own do.
#if defined(SIG_KERNELS_CPU_REDUCTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_KERNELS_CPU_REDUCTION_INL_H
#undef SIG_KERNELS_CPU_REDUCTION_INL_H
#else
#define SIG_KERNELS_CPU_REDUCTION_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "kernels/methods/spline.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Computes the moments of a short signal by truncated cyclic reduction. Each moment depends on a fixed window
// of knots through fixed operations, so it is bit-identical in every signal that holds that window.
template <class T>
class Solver {
 public:
  // The most knots in one signal, so that the moments for one vector of channels stay in the L1 cache.
  static constexpr int kMostKnots = 640;

  // Only the padding is cleared: a short signal would otherwise spend its time on that.
  Solver(int stages, Ends ends) : stages_(stages), ends_(ends) {  // NOLINT(*-member-init)
    for (Padded* array : {&steps_, below_, below_ + 1, above_, above_ + 1}) std::fill_n(*array, kPad, 0);
    for (auto& array : along_) std::fill_n(array, kPad, 0);
  }

  // Makes the weights for `count` knots, unless the steps are unchanged. step(k) > 0 for k < count − 1.
  template <class Step>
  void plan(const Step& step, int count) {
    int changes = count == count_ ? 0 : 1;
    for (int k = 0; count == count_ && k + 1 < count; ++k) changes |= steps_[kPad + k] == step(k) ? 0 : 1;
    if (changes == 0) return;
    for (int k = 0; k + 1 < count; ++k) steps_[kPad + k] = step(k);
    count_ = count;
    std::fill_n(steps_ + kPad + count - 1, kPad, 0);
    make_equations();
    for (int stage = 0; stage < stages_; ++stage) make_stage(stage);
    // The last vector along the knots reaches past them.
    for (int i = 0; i < 2 + 3 * stages_; ++i)
      std::fill_n(weights(i) + count, (kMostKnots - count) % HWY_LANES(T), 0);
  }

  [[nodiscard]] Bend bend(int k, double t) const {
    const double* h = steps_ + kPad;
    return spline_bend([h](int64_t i) { return h[i]; }, k, t, ends_);
  }
  // A faster bend(), for an interval that is at least kEndKnots from both ends.
  [[nodiscard]] HWY_INLINE Bend bend_inside(int k, double t) const {
    return inner_bend(steps_[kPad + k - 1], steps_[kPad + k], steps_[kPad + k + 1], t);
  }

  // Solves one channel, with a knot in each lane. `value(i)` is the value at knot i. Returns the moments,
  // followed by a zero.
  template <class Value>
  const T* solve_along(const Value& value) {
    const hn::ScalableTag<T> d;
    constexpr int kLanes = hn::MaxLanes(hn::ScalableTag<T>());
    const int count = count_;
    T* from = along_[0] + kPad;
    T* to = along_[1] + kPad;
    for (int i = 0; i < count; ++i) from[i] = value(i);
    from[-1] = from[0];
    std::fill_n(from + count, kLanes, from[count - 1]);
    for (int i = 0; i < count; i += kLanes) {
      const auto centre = hn::LoadU(d, from + i);
      const auto from_left =
          hn::Mul(hn::LoadU(d, weights(0) + i), hn::Sub(centre, hn::LoadU(d, from + i - 1)));
      hn::StoreU(
          hn::MulAdd(hn::LoadU(d, weights(1) + i), hn::Sub(hn::LoadU(d, from + i + 1), centre), from_left), d,
          to + i);
    }
    from[-1] = 0;
    for (int stage = 0; stage < stages_; ++stage) {
      std::swap(from, to);
      std::fill_n(from + count, kPad + kLanes, 0);
      const T* own = weights(2 + 3 * stage);
      const int distance = 1 << stage;
      for (int i = 0; i < count; i += kLanes) {
        const auto from_below =
            hn::Mul(hn::LoadU(d, own + kMostKnots + i), hn::LoadU(d, from + i - distance));
        const auto sides =
            hn::MulAdd(hn::LoadU(d, own + 2 * kMostKnots + i), hn::LoadU(d, from + i + distance), from_below);
        hn::StoreU(hn::MulAdd(hn::LoadU(d, own + i), hn::LoadU(d, from + i), sides), d, to + i);
      }
    }
    to[count] = 0;
    return to;
  }

  // Solves a channel in each lane, and writes a vector for each knot to `u`. `row(i)` points to row i.
  template <class D, class Row>
  HWY_INLINE void solve(D d, const Row& row, T* HWY_RESTRICT u) const {
    constexpr ptrdiff_t kLanes = hn::MaxLanes(D());
    const int count = count_;
    const T* HWY_RESTRICT left = weights(0);
    const T* HWY_RESTRICT right = weights(1);
    auto value = hn::LoadU(d, row(0));
    auto rise = hn::Zero(d);
    for (int i = 0; i < count; ++i) {
      const auto next = hn::LoadU(d, row(std::min(i + 1, count - 1)));
      const auto from_left = hn::Mul(hn::Set(d, left[i]), rise);
      rise = hn::Sub(next, value);
      value = next;
      hn::StoreU(hn::MulAdd(hn::Set(d, right[i]), rise, from_left), d, u + i * kLanes);
    }
    for (int stage = 0; stage < stages_; ++stage) {
      const T* HWY_RESTRICT own = weights(2 + 3 * stage);
      const T* HWY_RESTRICT from_below = weights(3 + 3 * stage);
      const T* HWY_RESTRICT from_above = weights(4 + 3 * stage);
      const int distance = 1 << stage;
      // Knots `distance` apart form a chain of their own, which is updated in place.
      for (int start = 0; start < std::min(distance, count); ++start) {
        auto below = hn::Zero(d);
        auto centre = hn::LoadU(d, u + start * kLanes);
        for (int i = start; i < count; i += distance) {
          const auto above = i + distance < count ? hn::LoadU(d, u + (i + distance) * kLanes) : hn::Zero(d);
          const auto sides =
              hn::MulAdd(hn::Set(d, from_above[i]), above, hn::Mul(hn::Set(d, from_below[i]), below));
          hn::StoreU(hn::MulAdd(hn::Set(d, own[i]), centre, sides), d, u + i * kLanes);
          below = centre;
          centre = above;
        }
      }
    }
  }

 private:
  // Zeros on either side of the steps and the couplings, as far as the last stage looks.
  static constexpr int kPad = 1 << (kReductionStages<double> - 1);
  using Padded = double[kMostKnots + 2 * kPad];

  [[nodiscard]] const T* weights(int index) const { return weights_ + ptrdiff_t{index} * kMostKnots; }
  T* weights(int index) { return weights_ + ptrdiff_t{index} * kMostKnots; }

  void make_equations() {
    const double* h = steps_ + kPad;
    double* below = below_[0] + kPad;
    double* above = above_[0] + kPad;
    T* HWY_RESTRICT left = weights(0);
    T* HWY_RESTRICT right = weights(1);
    const auto keep = [&](int i, const Equation& e) {
      below[i] = e.below;
      above[i] = e.above;
      left[i] = static_cast<T>(e.left);
      right[i] = static_cast<T>(e.right);
    };
    const int count = count_;
    for (int i = kEndKnots; i < count - kEndKnots; ++i)
      keep(i, inner_equation(h[i - 2], h[i - 1], h[i], h[i + 1]));
    for (int n = 0; n < std::min(kEndKnots, count); ++n) {
      for (const int i : {n, count - 1 - n})
        keep(i, spline_equation([h](int64_t k) { return h[k]; }, i, ends_));
    }
    for (Padded* side : {below_, below_ + 1, above_, above_ + 1}) std::fill_n(*side + kPad + count, kPad, 0);
  }

  void make_stage(int stage) {
    reduce_all(below_[stage % 2] + kPad, above_[stage % 2] + kPad, 1 << stage, count_,
               below_[1 - stage % 2] + kPad, above_[1 - stage % 2] + kPad, weights(2 + 3 * stage));
  }

  static HWY_NOINLINE void reduce_all(const double* HWY_RESTRICT below, const double* HWY_RESTRICT above,
                                      int far, int count, double* HWY_RESTRICT new_below,
                                      double* HWY_RESTRICT new_above, T* HWY_RESTRICT stage_weights) {
    for (int i = 0; i < count; ++i) {
      const Reduction r =
          reduce(below[i], above[i], below[i - far], above[i - far], below[i + far], above[i + far]);
      new_below[i] = r.below;
      new_above[i] = r.above;
      stage_weights[i] = static_cast<T>(r.own);
      stage_weights[kMostKnots + i] = static_cast<T>(r.from_below);
      stage_weights[2 * kMostKnots + i] = static_cast<T>(r.from_above);
    }
  }

  int stages_;
  Ends ends_;
  int count_ = 0;
  alignas(64) T weights_[(2 + 3 * kReductionStages<T>)*kMostKnots];
  alignas(64) Padded steps_;
  Padded below_[2];
  Padded above_[2];
  T along_[2][kMostKnots + 3 * kPad];
};

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
