// Lines and splines through rows that share no weights: rows with their own knots, their own grid, or missing
// cells. A team of threads holds one row in shared memory, so the row is read once and its result written
// once.

#include <algorithm>
#include <type_traits>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/regrid_kernels.h"

namespace sig::cuda {
namespace {

// The knots of one thread. An odd number spreads the runs over all banks of shared memory.
constexpr int kRun = 9;
constexpr int kLeastBlock = 128;
constexpr int kLeastTeam = 8;
constexpr int kMostTeam = 512;
constexpr int kMostWarps = kMostTeam / kWarp;
// Every GPU gives a block 48 KiB. The rest is for the kernel's static arrays.
constexpr size_t kMostRowBytes = 47 << 10;
// With fewer knots, the equations of two not-a-knot ends cancel each other.
constexpr int kLeastNotAKnot = 5;
// A longer grid is better spread over many blocks, as the general path does.
constexpr int64_t kMostQueries = 1 << 16;

// The threads of a row are those with one threadIdx.y. They are kWidth threads of a warp, or whole warps.
template <int kWidth>
struct Threads {
  static __device__ unsigned count() { return kWidth < kWarp ? kWidth : blockDim.x; }
  static __device__ int warp_in_block() { return (threadIdx.y * blockDim.x + threadIdx.x) / kWarp; }

  // This thread's place in its warp, counted in the direction kStep.
  template <int kStep>
  static __device__ int place() {
    return (kStep > 0 ? threadIdx.x : ~threadIdx.x) % kWidth;
  }

  // The first of this thread's kCount items, which lie kWidth apart. So each has a constant offset.
  template <int kCount>
  static __device__ int first_of() {
    return threadIdx.x / kWidth * kWidth * kCount + place<1>();
  }

  // The value of the thread `distance` before this one in its warp.
  template <int kStep, class T>
  static __device__ T from_behind(T value, int distance) {
    return kStep > 0 ? __shfl_up_sync(~0U, value, distance, kWidth)
                     : __shfl_down_sync(~0U, value, distance, kWidth);
  }

  // Each thread's result is value + gain·(the result of the warp before). Returns the result of the thread
  // before, or 0. The whole block must call it, with `edges` that no other call uses.
  template <int kStep, class T>
  static __device__ T hand_on(T value, T gain, T* edges) {
    T incoming = 0;
    if (kWidth == kWarp) {
      if (place<kStep>() == kWarp - 1) edges[warp_in_block()] = value;
      __syncthreads();
      if (kStep > 0 ? threadIdx.x >= kWarp : threadIdx.x + kWarp < blockDim.x)
        incoming = edges[warp_in_block() - kStep];
    }
    const T before = from_behind<kStep>(fma(gain, incoming, value), 1);
    return place<kStep>() == 0 ? incoming : before;
  }

  // Each thread's run turns the carry c into sum + gain·c. Returns the carry into this thread's run. Nothing
  // is left of a carry after a whole warp's knots.
  template <int kStep, class T>
  static __device__ T carry_in(T sum, T gain, T* edges) {
#pragma unroll
    for (int distance = 1; distance < kWidth; distance *= 2) {
      const T other_sum = from_behind<kStep>(sum, distance);
      const T other_gain = from_behind<kStep>(gain, distance);
      if (place<kStep>() < distance) continue;
      sum = fma(gain, other_sum, sum);
      gain *= other_gain;
    }
    return hand_on<kStep>(sum, gain, edges);
  }
};

// Keeps an address in registers. The compiler would else work it out again for each access.
template <class T>
__device__ T* held(T* address) {
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return address;
}

// Good to one rounding error, for numbers far from the ends of the range.
__device__ float inverse_of(float x) {
  float inverse = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  return inverse;
}
__device__ double inverse_of(double x) { return 1 / x; }

// A correction makes it exact where the quotient is, without the checks of a full division.
__device__ float quotient_of(float a, float b) {
  const float inverse = inverse_of(b);
  return fma(fma(-b, a * inverse, a), inverse, a * inverse);
}
__device__ double quotient_of(double a, double b) { return a / b; }

// The power of two at or below a number's size, with its sign.
__device__ float power_below(float x) { return __uint_as_float(__float_as_uint(x) & 0xFF800000); }
__device__ double power_below(double x) { return __hiloint2double(__double2hiint(x) & 0xFFF00000, 0); }

// What the threads of a row find out together.
struct alignas(16) Findings {
  int is_refused;     // The knots are too few, out of order, or too close for T.
  int outside;        // Queries beyond the knots. Negative if a result is not finite.
  unsigned shortest;  // Steps as the bits of floats, which sort as the floats do.
  unsigned longest;
};

template <class T, class K>
struct alignas(2 * sizeof(K)) LineCell {
  K x;
  T y;
};

template <class T, class K>
struct SplineCell {
  K x;
  T y;
  T moment;
};

// One row in shared memory. T is the type of its values and K that of its knots. All threads of the block
// must call load(), inspect() and solve().
template <class T, class K, bool kIsSpline, int kWidth>
class Row {
  using Team = Threads<kWidth>;
  using Cell = std::conditional_t<kIsSpline, SplineCell<T, K>, LineCell<T, K>>;

 public:
  __device__ explicit Row(std::byte* memory)
      : found_(*reinterpret_cast<Findings*>(memory)),
        cells_(reinterpret_cast<Cell*>(&found_ + 1)),
        run_(cells_ + threadIdx.x * kRun),
        starts_(reinterpret_cast<uint16_t*>(cells_ + room())) {}

  // Takes those of `count` cells that have a knot and a value.
  __device__ void load(const K* knots, const T* values, int count) {
    count_ = count;
    const int first = Team::template first_of<kRun>();
    const K last = count > 0 ? knots[count - 1] : 0;
    knots = held(knots + first);
    values = held(values + first);
    K x[kRun];
    T y[kRun];
#pragma unroll
    for (int n = 0; n < kRun; ++n) {
      x[n] = n * kWidth < count - first ? knots[n * kWidth] : 0;
      y[n] = n * kWidth < count - first ? values[n * kWidth] : 0;
    }
    bool has_missing = false;
#pragma unroll
    for (int n = 0; n < kRun; ++n) {
      has_missing |= isnan(x[n]) || isnan(y[n]);
      put(first + n * kWidth, n * kWidth < count - first ? x[n] : last, y[n]);
    }
    if (threadIdx.x == 0) {
      put(room() - 1, last, 0);
      found_ = {0, 0, UINT_MAX, 0};
    }
    if (__syncthreads_or(has_missing) != 0) drop_missing();
  }

  // Finds the steps around this thread's knots, which are 0 past the ends. Also cuts the knots' range into as
  // many equal buckets as there are knots, and notes the first knot of each, so that a search is short.
  __device__ void inspect(T (&steps)[kRun + 1], int least_count) {
    origin_ = cells_[0].x;
    scale_ = count_ * inverse_of(cells_[room() - 1].x - origin_);
    unit_ = power_below(scale_);
    const int first = threadIdx.x * kRun;
    K knot = run_[0].x;
    steps[0] = first > 0 ? step_between(run_[-1].x, knot) : 0;
    int bucket = bucket_of(knot);
    bool is_good = count_ >= least_count && isfinite(unit_);
#pragma unroll
    for (int n = 1; n <= kRun; ++n) {
      const K next = run_[n].x;
      steps[n] = step_between(knot, next);
      is_good &= (n >= count_ - first) | (steps[n] >= T{0x1p-40});
      const int end = bucket_of(next);
      if (end - bucket > 0) starts_[end] = first + n;
      if (end - bucket > 1) starts_[end - 1] = first + n;
      if (end - bucket > 2) fill_starts(bucket + 1, end - 1, first + n);
      bucket = end;
      knot = next;
    }
    if (!is_good && count_ > 0) found_.is_refused = 1;
    if (threadIdx.x > 0) return;
    starts_[0] = 0;
    starts_[count_] = count_;
  }

  // Solves h[i−1]·m[i−1] + 2·(h[i−1] + h[i])·m[i] + h[i]·m[i+1] = (the change of slope at knot i) by two
  // sweeps, for the steps h and a sixth of the second derivative, m. Every thread sweeps its run from zero,
  // and then again from what the runs before it carry in.
  __device__ void solve(const T (&steps)[kRun + 1], Ends ends) {
    constexpr int kTrials = sizeof(T) / 4;
    __shared__ T edges[kTrials + 2][kMostWarps];
    note_extremes(steps);
    T below[kRun];
    T centre[kRun];
    T above[kRun];
    T side[kRun];
    set_up(steps, ends, below, centre, above, side);

    // A pivot forgets the one before it 14-fold, so each trial run adds 34 bits.
    T ratio = 0;
#pragma unroll
    for (int trial = 0; trial < kTrials; ++trial) {
#pragma unroll
      for (int n = 0; n < kRun; ++n) ratio = above[n] * inverse_of(fma(-below[n], ratio, centre[n]));
      ratio = Team::template hand_on<1>(ratio, T{0}, edges[trial]);
    }
    T sum = 0;
    T gain = 1;
#pragma unroll
    for (int n = 0; n < kRun; ++n) {
      const T pivot = inverse_of(fma(-below[n], ratio, centre[n]));
      ratio = above[n] *= pivot;
      below[n] *= pivot;
      side[n] *= pivot;
      sum = fma(-below[n], sum, side[n]);
      gain *= -below[n];
    }
    sum = Team::template carry_in<1>(sum, gain, edges[kTrials]);
#pragma unroll
    for (int n = 0; n < kRun; ++n) sum = side[n] = fma(-below[n], sum, side[n]);
    sum = 0;
    gain = 1;
#pragma unroll
    for (int n = kRun - 1; n >= 0; --n) {
      sum = fma(-above[n], sum, side[n]);
      gain *= -above[n];
    }
    sum = Team::template carry_in<-1>(sum, gain, edges[kTrials + 1]);
#pragma unroll
    for (int n = kRun - 1; n >= 0; --n) {
      run_[n].moment = sum = fma(-above[n], sum, side[n]);
    }
    if (ends != Ends::not_a_knot) return;
    __syncthreads();
    if (threadIdx.x < 2 && count_ >= kLeastNotAKnot)
      continue_cubic(threadIdx.x == 0 ? 0 : count_ - 1, threadIdx.x == 0 ? 1 : -1);
  }

  // Writes the results at the `queries` points of `grid`.
  template <class Point>
  __device__ void answer(const Point* grid, int queries, Outside outside, T* results) {
    constexpr int kLoads = 4;
    if (found_.is_refused != 0) return;
    if (count_ == 0) {
#pragma unroll 1
      for (int j = threadIdx.x; j < queries; j += Team::count()) results[j] = NAN;
      return;
    }
    int tally = 0;
    for (int first = Team::template first_of<kLoads>(); first < queries; first += kLoads * Team::count()) {
      const Point* from = held(grid + first);
      T* to = held(results + first);
      Point points[kLoads];
#pragma unroll
      for (int n = 0; n < kLoads; ++n) points[n] = n * kWidth < queries - first ? from[n * kWidth] : 0;
#pragma unroll
      for (int n = 0; n < kLoads; ++n) {
        if (n * kWidth < queries - first) to[n * kWidth] = value_at(points[n], outside, tally);
      }
    }
    if (tally > 0) atomicAdd(&found_.outside, tally);
    if (tally < 0) atomicOr(&found_.outside, INT_MIN);
  }

  // Adds the row's counts to `job_stats` and returns true, unless the general path must do the row.
  __device__ bool report(JobStats& job_stats) const {
    if (found_.is_refused != 0 || found_.outside < 0) return false;
    if (found_.outside > 0) atomicAdd(word(job_stats.outside), found_.outside);
    if (kIsSpline &&
        __uint_as_float(found_.longest) > float{kMostStepRatio} * __uint_as_float(found_.shortest))
      atomicAdd(word(job_stats.uneven), 1);
    return true;
  }

 private:
  // A run of cells for each thread, and one more. Cells past the last knot repeat it.
  static __device__ int room() { return Team::count() * kRun + 1; }

  __device__ void put(int i, K x, T y) {
    if constexpr (kIsSpline) {
      cells_[i].x = x;
      cells_[i].y = y;
    } else {
      cells_[i] = {x, y};
    }
  }

  // Lengths are in units of about the mean step. They are positive also where the knots fall.
  [[nodiscard]] __device__ T step_between(K from, K to) const { return static_cast<T>((to - from) * unit_); }

  // It never falls as `point` moves along the knots. The last knot is in the last bucket.
  [[nodiscard]] __device__ int bucket_of(K point) const {
    const K place = (point - origin_) * scale_;
    return min(sizeof(K) == 4 ? __float2uint_rz(place) : __double2uint_rz(place), max(count_, 1) - 1U);
  }

  __device__ void fill_starts(int first, int end, int knot) {
#pragma unroll 1
    for (; first < end; ++first) starts_[first] = knot;
  }

  __device__ void drop_missing() {
    __shared__ int totals[kMostWarps];
    K x[kRun];
    T y[kRun];
    unsigned kept = 0;
#pragma unroll
    for (int n = 0; n < kRun; ++n) {
      x[n] = run_[n].x;
      y[n] = run_[n].y;
      kept |= isnan(x[n]) | isnan(y[n]) ? 0 : 1U << n;
    }
    kept &= (1U << min(max(count_ - static_cast<int>(threadIdx.x) * kRun, 0), kRun)) - 1;
    int end = __popc(kept);
#pragma unroll
    for (int distance = 1; distance < kWidth; distance *= 2) {
      const int other = Team::template from_behind<1>(end, distance);
      end += Team::template place<1>() < distance ? 0 : other;
    }
    count_ = __shfl_sync(~0U, end, kWidth - 1, kWidth);
    if (threadIdx.x % kWarp == kWarp - 1) totals[Team::warp_in_block()] = end;
    __syncthreads();
    const int own = threadIdx.x / kWarp;
#pragma unroll 1
    for (int warp = 0; warp < static_cast<int>(Team::count() / kWarp); ++warp) {
      const int total = totals[Team::warp_in_block() - own + warp];
      end += warp < own ? total : 0;
      count_ += warp != own ? total : 0;
    }
#pragma unroll
    for (int n = kRun - 1; n >= 0; --n) {
      if ((kept >> n & 1) != 0) put(--end, x[n], y[n]);
    }
    __syncthreads();
    const K last = count_ > 0 ? cells_[count_ - 1].x : 0;
#pragma unroll 1
    for (int i = count_ + threadIdx.x; i < room(); i += Team::count()) put(i, last, 0);
    __syncthreads();
  }

  __device__ void note_extremes(const T (&steps)[kRun + 1]) {
    // Less one, a step of 0 is the largest number.
    unsigned shortest = UINT_MAX;
    unsigned longest = 0;
#pragma unroll
    for (int n = 1; n <= kRun; ++n) {
      const unsigned bits = __float_as_uint(fabsf(static_cast<float>(steps[n])));
      shortest = min(shortest, bits - 1);
      longest = max(longest, bits);
    }
#pragma unroll
    for (int distance = 1; distance < kWidth; distance *= 2) {
      shortest = min(shortest, Team::template from_behind<-1>(shortest, distance));
      longest = max(longest, Team::template from_behind<-1>(longest, distance));
    }
    if (Team::template place<1>() > 0 || longest == 0) return;
    atomicMin(&found_.shortest, shortest + 1);
    atomicMax(&found_.longest, longest);
  }

  __device__ void set_up(const T (&steps)[kRun + 1], Ends ends, T (&below)[kRun], T (&centre)[kRun],
                         T (&above)[kRun], T (&side)[kRun]) const {
    const int first = threadIdx.x * kRun;
    const auto slope = [](T rise, T step) { return step > 0 ? rise * inverse_of(step) : 0; };
    T at = run_[0].y;
    T left = first > 0 ? slope(at - run_[-1].y, steps[0]) : 0;
#pragma unroll
    for (int n = 0; n < kRun; ++n) {
      const T next = run_[n + 1].y;
      const T right = slope(next - at, steps[n + 1]);
      below[n] = steps[n];
      above[n] = steps[n + 1];
      centre[n] = 2 * (steps[n] + steps[n + 1]);
      side[n] = right - left;
      at = next;
      left = right;
    }
    // As they are, the equations of the end knots are those of clamped ends.
    if (first > 0 && first + kRun + 1 < count_) return;
#pragma unroll
    for (int n = 0, i = first; n < kRun; ++n, ++i) {
      if (i >= count_ || (ends != Ends::clamped && (i == 0 || i == count_ - 1))) {
        below[n] = above[n] = side[n] = 0;
        centre[n] = 1;
      } else if (ends == Ends::not_a_knot && (i == 1 || i == count_ - 2)) {
        // The end's moment is eliminated, since it lies in line with the next two.
        const T outer = i == 1 ? below[n] : above[n];
        const T inner = i == 1 ? above[n] : below[n];
        centre[n] = outer + 2 * inner;
        side[n] *= inner * inverse_of(outer + inner);
        below[n] = i == 1 ? 0 : inner - outer;
        above[n] = i == 1 ? inner - outer : 0;
      }
    }
  }

  // Finds the moment of a not-a-knot end, by whichever of its two equations does not magnify rounding errors.
  __device__ void continue_cubic(int end, int inwards) {
    const int near = end + inwards;
    const int far = near + inwards;
    const T outer = inwards * step_between(cells_[end].x, cells_[near].x);
    const T inner = inwards * step_between(cells_[near].x, cells_[far].x);
    // Uneven steps here magnify the errors of the other moments beyond what f32 can afford.
    const T next = inwards * step_between(cells_[far].x, cells_[far + inwards].x);
    if (sizeof(T) == 4 && fmax(outer, fmax(inner, next)) > 4 * fmin(outer, fmin(inner, next)))
      found_.is_refused = 1;
    const T bend = (cells_[far].y - cells_[near].y) / inner - (cells_[near].y - cells_[end].y) / outer;
    cells_[end].moment =
        outer <= inner
            ? cells_[near].moment + outer / inner * (cells_[near].moment - cells_[far].moment)
            : (bend - 2 * (outer + inner) * cells_[near].moment - inner * cells_[far].moment) / outer;
  }

  // Counts a query outside the knots in `tally`, and makes that negative for a result that is not finite.
  template <class Point>
  __device__ T value_at(Point point, Outside outside, int& tally) const {
    // An f64 point keeps its digits among f32 knots as high + low.
    constexpr bool kIsSplit = sizeof(Point) > sizeof(K);
    const auto rounded = static_cast<K>(point);
    const K high = rounded * unit_;
    const K low = kIsSplit ? static_cast<K>(point - rounded) * unit_ : 0;
    const auto has_passed = [&](int i) { return fma(-unit_, cells_[i].x, high) >= -low; };
    const auto past = [&](K knot) {
      return kIsSplit ? fma(-unit_, knot, high) + low : fma(-unit_, knot, high);
    };

    const uint16_t* start = starts_ + bucket_of(rounded);
    int passed = start[0];
    int end = start[1];
    while (end - passed > 2) {
      const int middle = static_cast<unsigned>(passed + end) / 2;
      has_passed(middle) ? passed = middle + 1 : end = middle;
    }
    // Only the threads that need a knot read it, which spares bank conflicts if the grid is in no order.
    const bool passes_first = end - passed > 0 && has_passed(passed);
    const bool passes_second = end - passed > 1 && has_passed(passed + 1);
    passed += passes_first + passes_second;
    const int k = min(max(passed - 1, 0), count_ - 2);
    const Cell from = cells_[k];
    const Cell to = cells_[k + 1];
    const T step = step_between(from.x, to.x);
    const T t = quotient_of(static_cast<T>(past(from.x)), step);
    T rise = to.y - from.y;
    if constexpr (kIsSpline)
      rise = fma((t - 1) * (step * step), fma(2 - t, from.moment, (1 + t) * to.moment), rise);
    const T result = fma(t, rise, from.y);
    if (passed == k + 1 && isfinite(result)) return result;
    if (isnan(rounded)) return NAN;
    if (passed != k + 1) {
      if (past(to.x) == 0) return to.y;
      ++tally;
      if (outside == Outside::hold) return passed == 0 ? from.y : to.y;
      if (outside != Outside::extrapolate) return outside == Outside::zero ? 0 : NAN;
    }
    if (!isfinite(result)) tally |= INT_MIN;
    return result;
  }

  Findings& found_;
  Cell* cells_;
  Cell* run_;  // This thread's.
  uint16_t* starts_;
  int count_ = 0;
  K origin_ = 0;
  K scale_ = 0;  // Buckets for each unit of the knots.
  K unit_ = 0;
};

template <class T, class K, bool kIsSpline, int kWidth>
__device__ void do_row(const RowsView<T>& view, unsigned index, bool is_wanted, int bytes, const Flags& flags,
                       JobStats* job_stats) {
  extern __shared__ uint4 shared[];
  const auto queries = static_cast<int>(view.queries);
  const Rule& rule = view.row_rule;

  Row<T, K, kIsSpline, kWidth> row(reinterpret_cast<std::byte*>(shared) + threadIdx.y * bytes);
  row.load(view.row_knots.template at<K>(index), view.values_of(index),
           is_wanted ? static_cast<int>(view.knots) : 0);
  T steps[kRun + 1];
  row.inspect(steps, kIsSpline && rule.ends == Ends::not_a_knot ? kLeastNotAKnot : 2);
  if constexpr (kIsSpline) row.solve(steps, rule.ends);
  __syncthreads();
  T* results = view.output + size_t{index} * static_cast<unsigned>(queries);
  if (is_wanted && view.row_grid.type == PointType::f32)
    row.answer(view.row_grid.template at<float>(index), queries, rule.outside, results);
  if (is_wanted && view.row_grid.type == PointType::f64)
    row.answer(view.row_grid.template at<double>(index), queries, rule.outside, results);
  __syncthreads();
  if (!is_wanted || threadIdx.x > 0) return;
  if (row.report(*job_stats)) {
    if (view.has_fast_path) flags.raised[index] = 0;
  } else {
    raise(flags, index);
    job_stats->needs_mending = true;
  }
}

// A team takes `turns` rows. After a fast path few are wanted, and starting a block for each would take
// longer than they do.
template <class T, class K, bool kIsSpline, int kWidth>
__global__ void __launch_bounds__(kMostTeam, sizeof(T) == 4 ? 2 : 1)
    team_per_row(const __grid_constant__ RowsView<T> view, int bytes, unsigned turns, Flags flags,
                 JobStats* job_stats) {
#pragma unroll 1
  for (unsigned turn = 0; turn < (kIsSpline ? turns : 1); ++turn) {
    const unsigned index = (blockIdx.x * turns + turn) * blockDim.y + threadIdx.y;
    const bool is_wanted = index < view.curves && view.is_wanted(index, flags.raised);
    if (view.has_fast_path && __syncthreads_or(is_wanted) == 0) continue;
    do_row<T, K, kIsSpline, kWidth>(view, index, is_wanted, bytes, flags, job_stats);
  }
}

template <class T>
int64_t team_size(const RowsView<T>& view) {
  const int64_t wanted =
      std::max(divide_up(view.knots, kRun), std::min<int64_t>(view.queries / 32, kLeastBlock));
  return wanted <= kLeastTeam ? kLeastTeam : divide_up(wanted, kWarp) * kWarp;
}

template <class T>
size_t row_bytes(const RowsView<T>& view) {
  const size_t knot = size_of(view.row_knots.type);
  const size_t cell = (view.has_spline() ? knot + 2 * sizeof(T) : 2 * knot) + sizeof(uint16_t);
  return sizeof(Findings) + divide_up((team_size(view) * kRun + 1) * cell, 16) * 16;
}

template <class T, class K, int kWidth>
auto kernel_for(const RowsView<T>& view) {
  return view.has_spline() ? team_per_row<T, K, true, kWidth> : team_per_row<T, K, false, kWidth>;
}

template <class T, class K>
void launch_teams(const CudaStream& queue, const RowsView<T>& view, const Flags& flags, JobStats* job_stats) {
  const auto team = static_cast<unsigned>(team_size(view));
  const unsigned rows = std::max(kLeastBlock / team, 1U);
  const size_t bytes = row_bytes(view);
  const bool is_sparse = view.has_fast_path && view.has_spline();
  const auto turns =
      static_cast<unsigned>(is_sparse ? std::clamp<int64_t>(view.curves / rows / 8192, 1, 32) : 1);
  launch(team < kWarp ? kernel_for<T, K, kLeastTeam>(view) : kernel_for<T, K, kWarp>(view),
         divide_up(view.curves, rows * turns), dim3(team, rows), rows * bytes, queue, view,
         static_cast<int>(bytes), turns, flags, job_stats);
}

}  // namespace

template <class T>
bool fits_regrid_rows(const RowsView<T>& view) {
  return has_fixed_weights(view.row_rule.method) && view.most_parts() == 1 && is_float(view.row_knots.type) &&
         size_of(view.row_knots.type) >= sizeof(T) && is_float(view.row_grid.type) &&
         team_size(view) <= kMostTeam && view.queries <= kMostQueries && row_bytes(view) <= kMostRowBytes;
}

template <class T>
void regrid_rows(const CudaStream& queue, const RowsView<T>& view, const Flags& flags, JobStats* job_stats) {
  (view.row_knots.type == PointType::f32 ? launch_teams<T, T> : launch_teams<T, double>)(queue, view, flags,
                                                                                         job_stats);
}

template bool fits_regrid_rows(const RowsView<float>&);
template bool fits_regrid_rows(const RowsView<double>&);
template void regrid_rows(const CudaStream&, const RowsView<float>&, const Flags&, JobStats*);
template void regrid_rows(const CudaStream&, const RowsView<double>&, const Flags&, JobStats*);

}  // namespace sig::cuda
