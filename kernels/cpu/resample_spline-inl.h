// Compiled once for each instruction set, so its guard toggles as Highway's own do.
#if defined(SIG_KERNELS_CPU_RESAMPLE_SPLINE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_KERNELS_CPU_RESAMPLE_SPLINE_INL_H
#undef SIG_KERNELS_CPU_RESAMPLE_SPLINE_INL_H
#else
#define SIG_KERNELS_CPU_RESAMPLE_SPLINE_INL_H
#endif

#include "kernels/cpu/band-inl.h"
#include "kernels/cpu/reduction-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// The spline for a band of channels. The weights of a tile of rows are made once and serve every channel.
template <class T>
class SplineTiles {
  static constexpr int kMostKnots = Solver<T>::kMostKnots;
  static constexpr int kMostQueries = 2048;
  static constexpr int kReach = spline_reach(kReductionStages<T>);

 public:
  // The arrays are left as they are: a short job would spend its time on clearing them.
  // NOLINTNEXTLINE(*-member-init)
  explicit SplineTiles(const Band<T>& band)
      : band_(band), solver_(kReductionStages<T>, band.window.view.rules.ends) {}

  void run(int64_t first, int64_t end) {
    const ColumnsView<T>& view = band_.window.view;
    for (; first < end; first += count_) {
      take_queries(first, end);
      plan();
      // Rows under 16 bytes fill so little of a vector that solving each channel alone is faster.
      with_widest<T>(view.channels() * sizeof(T) < 16 ? 1 : view.channels(), [&](auto d) {
        const auto width = static_cast<int64_t>(hn::MaxLanes(d));
        for (int64_t strip = band_.first_channel; strip < band_.end_channel; strip += width) {
          const int64_t channel = std::min(strip, band_.end_channel - width);
          apply(d, channel, view.output + first * view.channels() + channel);
        }
      });
    }
  }

 private:
  // Takes as many queries from `first` as one tile can serve. Extra located queries wait for the next tile.
  void take_queries(int64_t first, int64_t end) {
    std::copy(places_ + count_, places_ + placed_, places_);
    std::copy(shares_ + count_, shares_ + placed_, shares_);
    placed_ -= count_;
    const auto most = static_cast<int>(std::min<int64_t>(end - first, kMostQueries));
    const auto low = [&] { return std::max<int64_t>(places_[0] + 1 - kReach, 0); };
    const auto is_served = [&](int64_t row) { return row + kReach - low() < kMostKnots; };
    while (placed_ < most && (placed_ == 0 || is_served(places_[placed_ - 1]))) {
      const int count = std::min(most - placed_, 256);
      band_.place(first + placed_, count, places_ + placed_, shares_ + placed_);
      placed_ += count;
    }
    count_ = static_cast<int>(std::partition_point(places_, places_ + placed_, is_served) - places_);
    low_ = low();
    knots_ = static_cast<int>(std::min(places_[count_ - 1] + kReach + 1, band_.window.view.knots) - low_);
  }

  HWY_NOINLINE void plan() {
    const SplitWindow<T> window = band_.window;
    const int64_t low = low_;
    const int knots = knots_;
    const int count = count_;
    if (const int64_t* x = window.view.row_knots.times) {
      solver_.plan([x, low](int k) { return static_cast<double>(x[low + k + 1] - x[low + k]); }, knots);
    } else {
      solver_.plan([](int /*k*/) { return 1.0; }, knots);
    }
    for (int i = 0; i < knots; ++i) rows_[i] = window.row(low + i);
    rows_[knots] = rows_[knots - 1];

    for (int j = 0; j < count; ++j) moment_of_[j] = knot_of_[j] = static_cast<int>(places_[j] - low);
    for (int j = 0; j < count; ++j) {
      const double t = shares_[j];
      const Bend bend = solver_.bend_inside(knot_of_[j], t);
      t_[j] = static_cast<T>(t);
      firsts_[j] = static_cast<T>(bend.first);
      seconds_[j] = static_cast<T>(bend.second);
    }
    for (int j = 0; j < count && knot_of_[j] < kEndKnots; ++j) bend_near_end(j);
    for (int j = count - 1; j >= 0 && knot_of_[j] + kEndKnots >= knots; --j) bend_near_end(j);
  }

  void bend_near_end(int j) {
    const Bend bend = shares_[j] == 0 ? Bend{} : solver_.bend(knot_of_[j], shares_[j]);
    moment_of_[j] = knot_of_[j] + bend.shift;
    firsts_[j] = static_cast<T>(bend.first);
    seconds_[j] = static_cast<T>(bend.second);
  }

  // Returns a vector of moments for each knot, then one of zeros. A single channel uses solve_along().
  template <class D>
  const T* solve(D d, int64_t channel) {
    constexpr int64_t kLanes = hn::MaxLanes(D());
    if constexpr (kLanes == 1) {
      return solver_.solve_along([this, channel](int i) { return rows_[i][channel]; });
    } else {
      const auto row = [this, channel](int i) {
        __builtin_prefetch(rows_[i] + channel + 128 / sizeof(T), 0, 2);
        return rows_[i] + channel;
      };
      solver_.solve(d, row, moments_);
      hn::StoreU(hn::Zero(d), d, moments_ + knots_ * kLanes);
      return moments_;
    }
  }

  template <class D>
  HWY_NOINLINE void apply(D d, int64_t channel, T* HWY_RESTRICT out) {
    constexpr int64_t kLanes = hn::MaxLanes(D());
    const int64_t channels = band_.window.view.channels();
    const T* moments = solve(d, channel);
    auto poison = hn::Zero(d);
    for (int64_t j = 0, count = count_; j < count; ++j, out += channels) {
      const T* moment = moments + moment_of_[j] * kLanes;
      const T* const* row = rows_ + knot_of_[j];
      const auto value = hn::LoadU(d, row[0] + channel);
      auto result = hn::MulAdd(hn::Set(d, t_[j]), hn::Sub(hn::LoadU(d, row[1] + channel), value), value);
      result = hn::MulAdd(hn::Set(d, firsts_[j]), hn::LoadU(d, moment), result);
      result = hn::MulAdd(hn::Set(d, seconds_[j]), hn::LoadU(d, moment + kLanes), result);
      poison = poisoned(poison, result);
      if constexpr (kLanes > 1) __builtin_prefetch(out + 128 / sizeof(T), 0, 2);
      hn::StoreU(result, d, out);
    }
    band_.flag(d, poison, channel);
  }

  const Band<T> band_;
  Solver<T> solver_;
  int64_t low_ = 0;  // The tile's first row.
  int knots_ = 0;
  int count_ = 0;   // The tile's queries.
  int placed_ = 0;  // Queries located so far, including some for later tiles.
  int64_t places_[kMostQueries];
  double shares_[kMostQueries];
  const T* rows_[kMostKnots + 1];
  int knot_of_[kMostQueries];
  int moment_of_[kMostQueries];
  T t_[kMostQueries];
  T firsts_[kMostQueries];
  T seconds_[kMostQueries];
  alignas(64) T moments_[(kMostKnots + 1) * HWY_LANES(T)];
};

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
