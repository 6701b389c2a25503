// Compiled once for each instruction set, so its guard toggles as Highway's own do.
#if defined(SIG_KERNELS_CPU_FIR_WIDE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_KERNELS_CPU_FIR_WIDE_INL_H
#undef SIG_KERNELS_CPU_FIR_WIDE_INL_H
#else
#define SIG_KERNELS_CPU_FIR_WIDE_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "kernels/cpu/fir.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Returns the lanes in which `sum` is within a relative error of `times` × kSumRounding of `left`.
template <class D>
HWY_INLINE auto is_near(D d, hn::Vec<D> sum, hn::Vec<D> left, int times) {
  const auto share = hn::Set(d, times * kSumRounding<hn::TFromD<D>>);
  return hn::Le(hn::Abs(hn::Sub(sum, left)), hn::Mul(share, hn::Abs(left)));
}

// settled() for a vector. A sum up to kWorstRounding times further off is also snapped, if `is_flat(lane)`
// confirms that its whole input window is constant.
template <class D, class IsFlat>
HWY_INLINE hn::Vec<D> settle(D d, hn::Vec<D> sum, hn::Vec<D> left, hn::Vec<D> right, const IsFlat& is_flat) {
  const auto may_be_flat = hn::And(hn::Eq(left, right), is_near(d, sum, left, kWorstRounding));
  if (HWY_LIKELY(hn::AllFalse(d, may_be_flat))) return sum;
  auto is_settled = hn::And(may_be_flat, is_near(d, sum, left, 1));
  for (auto open = hn::AndNot(is_settled, may_be_flat); !hn::AllFalse(d, open);) {
    const intptr_t lane = hn::FindFirstTrue(d, open);
    const auto one = hn::And(open, hn::FirstN(d, lane + 1));
    if (is_flat(lane)) is_settled = hn::Or(is_settled, one);
    open = hn::AndNot(one, open);
  }
  return hn::IfThenElse(is_settled, left, sum);
}

// Whether `channel` is constant over the window of an output between `row` and the next row.
template <class T>
HWY_NOINLINE bool is_constant(const FirJob<T>& job, int64_t row, int64_t channel) {
  const T value = job.row(row)[channel];
  // The far rows first: integers that change slowly have many short plateaus.
  for (int distance = job.shape.half - 1; distance >= 0; --distance) {
    if (job.row(row - distance)[channel] != value || job.row(row + 1 + distance)[channel] != value)
      return false;
  }
  return true;
}

// Some neighbouring columns of one block.
struct Strip {
  int64_t block;
  int64_t channel;
  int64_t last_channel;  // Where the last vector starts. At the end of a row it may overlap the one before.
  // For prefetching: the start of the input that the next strip reads and this strip does not.
  int64_t coming_row;
  int64_t coming_channel;
};

// The FIR kernel for rows at least a vector wide. Each lane takes a channel. A *pass* computes kOutputs
// outputs, and reads only the rows for which they have weights.
template <class T, int kVectors, int kOutputs>
class Wide {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  static constexpr ptrdiff_t kLanes = hn::MaxLanes(D());
  static constexpr int kPasses = kFirBlock / kOutputs;
  static constexpr int kSums = kOutputs * kVectors;
  // Every pass finishes this many rows before any goes further. More might not stay cached: rows a power of
  // two apart map to few cache sets, and long rows each take a page.
  static constexpr int kChunk = 64;
  static_assert(kFirTerms % kChunk == 0);

 public:
  // Returns whether a result is not finite.
  static HWY_NOINLINE bool run(const FirJob<T>& job, const Strip& strip) {
    HWY_ALIGN T parts[kPasses * kSums * kLanes];
    HWY_ALIGN T totals[kPasses * kSums * kLanes];
    const Wide wide(job, strip);
    wide.claim_output();
    for (int first = 0; first < job.shape.span; first += kChunk) {
      for (int pass = 0; pass < kPasses; ++pass)
        wide.add_chunk(pass, first, parts + pass * kSums * kLanes, totals + pass * kSums * kLanes);
    }
    return wide.store(totals);
  }

 private:
  HWY_INLINE Wide(const FirJob<T>& job, const Strip& strip)
      : job_(job), strip_(strip), weights_(job.weights + job.shape.first_weight(strip.block)) {
    Progression at = job.shape.start_of(strip.block);
    first_row_ = job.shape.first_row(at);
    for (int j = 0; j < kFirBlock; ++j, at.advance())
      low_[j] = static_cast<int>(job.shape.first_row(at) - first_row_);
  }

  [[nodiscard]] HWY_INLINE ptrdiff_t offset(int vector) const {
    return vector + 1 < kVectors || kVectors == 1 ? vector * kLanes : strip_.last_channel - strip_.channel;
  }

  // Prefetches the output for writing, since another core may hold its cache lines from the last job.
  HWY_INLINE void claim_output() const {
    for (int j = 0; j < kFirBlock; ++j) {
      const int64_t row = job_.shape.output_row(strip_.block, j);
      if (row < 0) continue;
      for (int v = 0; v < kVectors; ++v)
        __builtin_prefetch(job_.output + row * job_.shape.channels + strip_.channel + offset(v), 1);
    }
  }

  HWY_INLINE void add_chunk(int pass, int chunk, T* HWY_RESTRICT parts, T* HWY_RESTRICT totals) const {
    const D d;
    const int low = low_[pass * kOutputs];
    const int high = low_[(pass + 1) * kOutputs - 1] + 2 * job_.shape.half;
    const int first = std::max(chunk, low);
    const int end = std::min(chunk + kChunk, high);
    if (first >= end) return;
    const bool starts_part = first == low || first % kFirTerms == 0;
    V sums[kSums];
#pragma GCC unroll 24
    for (int n = 0; n < kSums; ++n) sums[n] = starts_part ? hn::Zero(d) : hn::Load(d, parts + n * kLanes);
    const auto seam = static_cast<int>(std::clamp<int64_t>(job_.kept_rows - first_row_, first, end));
    for (int from = first, to = seam > first ? seam : end; from < end; from = to, to = end)
      add_rows(sums, pass, from, to);

    const bool ends_part = end == high || end % kFirTerms == 0;
    if (ends_part && first / kFirTerms > low / kFirTerms) {
#pragma GCC unroll 24
      for (int n = 0; n < kSums; ++n) sums[n] = hn::Add(hn::Load(d, totals + n * kLanes), sums[n]);
    }
    T* to = ends_part ? totals : parts;
#pragma GCC unroll 24
    for (int n = 0; n < kSums; ++n) hn::Store(sums[n], d, to + n * kLanes);
  }

  // The hardware prefetcher cannot follow a strip, so each pass prefetches its share of the next strip.
  HWY_INLINE void add_rows(V* HWY_RESTRICT sums, int pass, int first, int end) const {
    const D d;
    const ptrdiff_t channels = job_.shape.channels;
    const ptrdiff_t last = offset(kVectors - 1);
    const T* HWY_RESTRICT row = job_.row(first_row_ + first) + strip_.channel;
    const T* HWY_RESTRICT weight = weights_ + first * kFirBlock + pass * kOutputs;
    const T* const weights_end = weight + (end - first) * kFirBlock;
    const T* coming = job_.row(std::min(strip_.coming_row + first - low_[pass * kOutputs], job_.rows - 1)) +
                      strip_.coming_channel;
    constexpr int kLines = 4 / kPasses;
    const uintptr_t ahead = reinterpret_cast<uintptr_t>(coming) - reinterpret_cast<uintptr_t>(row) +
                            std::min<size_t>(pass * kLines * 64, 3 * sizeof(V) - 1);
#pragma GCC unroll 2
    for (; weight != weights_end; row += channels, weight += kFirBlock) {
      for (int line = 0; line < kLines; ++line)
        __builtin_prefetch(
            reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(row) + ahead + 64 * line), 0, 2);
      V values[kVectors];
      for (int v = 0; v < kVectors; ++v)
        values[v] = hn::LoadU(d, row + (v + 1 < kVectors ? v * kLanes : last));
#pragma GCC unroll 8
      for (int j = 0; j < kOutputs; ++j) {
        const V w = hn::Set(d, weight[j]);
        for (int v = 0; v < kVectors; ++v)
          sums[j * kVectors + v] = hn::MulAdd(w, values[v], sums[j * kVectors + v]);
      }
    }
  }

  HWY_INLINE bool store(const T* HWY_RESTRICT totals) const {
    const D d;
    const FirShape& shape = job_.shape;
    V poison = hn::Zero(d);
    for (int j = 0; j < kFirBlock; ++j) {
      const int64_t row = shape.output_row(strip_.block, j);
      if (row < 0) continue;
      T* out = job_.output + row * shape.channels + strip_.channel;
      const int64_t left_row = first_row_ + low_[j] + shape.half - 1;
      const T* left = job_.row(left_row) + strip_.channel;
      const T* right = job_.row(left_row + 1) + strip_.channel;
      for (int v = 0; v < kVectors; ++v) {
        const V sum = hn::Load(d, totals + (j * kVectors + v) * kLanes);
        const auto is_flat = [&](intptr_t lane) {
          return is_constant(job_, left_row, strip_.channel + offset(v) + lane);
        };
        hn::StoreU(settle(d, sum, hn::LoadU(d, left + offset(v)), hn::LoadU(d, right + offset(v)), is_flat),
                   d, out + offset(v));
        poison = hn::Or(poison, hn::Sub(sum, sum));
      }
    }
    return !hn::AllFalse(d, hn::IsNaN(poison));
  }

  const FirJob<T>& job_;
  const Strip& strip_;
  const T* weights_;
  int64_t first_row_;
  int low_[kFirBlock];  // Each output's first input row, relative to `first_row_`.
};

// Cuts a job into strips of three vectors, and a few of two at the end of the rows. It goes down a *run* of
// blocks before it goes across, so that a thread finds most of a strip's rows in its own cache.
template <class T>
class Strips {
  static constexpr int64_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());

 public:
  explicit Strips(const FirJob<T>& job)
      : job_(job),
        vectors_((job.shape.channels + kLanes - 1) / kLanes),
        across_((vectors_ + 2) / 3),
        full_(vectors_ == 1 ? 0 : vectors_ - 2 * across_),
        run_(run_for(job.shape)) {}

  [[nodiscard]] int64_t count() const { return job_.shape.blocks() * across_; }

  // Returns whether a result is not finite.
  [[nodiscard]] bool run(int64_t index) const {
    const FirShape& shape = job_.shape;
    const int64_t top = index / (run_ * across_) * run_;
    const int64_t height = std::min(run_, shape.blocks() - top);
    const int64_t column = (index - top * across_) / height;
    const int64_t block = top + (index - top * across_) % height;
    const int64_t channel = first_channel(column);
    const int64_t end = std::min(first_channel(column + 1), shape.channels);
    Strip strip{block, channel, end - kLanes, shape.first_row(shape.start_of(block)) + shape.span, channel};
    if (block + 1 == top + height) {
      const bool is_last = column + 1 == across_;
      if (!is_last) strip.coming_row = shape.first_row(shape.start_of(top));
      strip.coming_channel = is_last ? 0 : end;
    }
    if (vectors_ == 1) return Wide<T, 1, 8>::run(job_, strip);
    // With 32 registers, eight outputs halve the loads. That pays unless their rows lie far apart.
    if constexpr (kLanes * sizeof(T) == 64) {
      if (shape.positions.step_whole * 16 < shape.half)
        return column < full_ ? Wide<T, 3, 8>::run(job_, strip) : Wide<T, 2, 8>::run(job_, strip);
    }
    return column < full_ ? Wide<T, 3, 4>::run(job_, strip) : Wide<T, 2, 4>::run(job_, strip);
  }

 private:
  // As many blocks as the second-level cache has rows for, but a few at least. If it cannot hold even one
  // block's rows, each run reads a whole span again, so runs must be longer.
  static int64_t run_for(const FirShape& shape) {
    const int64_t rows = (512 << 10) / (shape.channels * int64_t{sizeof(T)});
    return std::max<int64_t>(rows / (kFirBlock * (shape.positions.step_whole + 1)),
                             shape.span <= rows ? 3 : 8);
  }

  [[nodiscard]] int64_t first_channel(int64_t column) const {
    return (2 * column + std::min(column, full_)) * kLanes;
  }

  const FirJob<T>& job_;
  int64_t vectors_;
  int64_t across_;
  int64_t full_;  // Strips of three vectors.
  int64_t run_;
};

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
