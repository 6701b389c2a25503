// Both kernels keep twelve or more vectors of sums in registers, so that the multiply-adds and not the loads
// set the pace.

#include "kernels/cpu/fir.h"

#include <algorithm>
#include <atomic>

#include "kernels/base/bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fir.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/base/transpose-inl.h"
#include "kernels/cpu/fir_wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// The FIR kernel for rows narrower than a vector. Each lane takes one output of a block. Each loaded weight
// serves several *signals*: the channels of that block and of later blocks with the same weights.
template <class T>
class Narrow {
  using D = hn::CappedTag<T, kFirBlock>;
  using V = hn::Vec<D>;
  static constexpr ptrdiff_t kLanes = hn::MaxLanes(D());
  static constexpr int kVectors = kFirBlock / kLanes;

 public:
  static constexpr int kSignals = std::clamp(12 / kVectors, 2, 8);

  // Copies the rows around the seam between the two input pieces, so that every block's rows are contiguous.
  explicit Narrow(const FirJob<T>& job)
      : job_(job), seam_row_(std::max<int64_t>(job.kept_rows - job.shape.span, 0)) {
    if (job.input[0].empty() || job.input[1].empty()) return;
    const auto before = job.input[0].subspan(seam_row_ * job.shape.channels);
    const auto after =
        job.input[1].first(std::min<size_t>(job.shape.span * job.shape.channels, job.input[1].size()));
    seam_ = allocate_bytes(before.size_bytes() + after.size_bytes());
    std::ranges::copy(after, std::ranges::copy(before, seam_.as<T>().begin()).out);
  }

  // Takes every `table_blocks`th block from `first` up to `end`. Returns whether a result is not finite.
  [[nodiscard]] bool run(int64_t first, int64_t end) const {
    const FirShape& shape = job_.shape;
    BlockGroup batch;
    batch.weights = job_.weights + shape.first_weight(first);
    Progression at = shape.start_of(first);
    const int64_t first_row = shape.first_row(at);
    for (int j = 0; j < kFirBlock; ++j, at.advance())
      batch.lefts[j] = (at.whole - first_row) * shape.channels;

    bool is_spoiled = false;
    for (int64_t block = first; block < end; block += shape.table_blocks) {
      const T* rows = rows_from(shape.first_row(shape.start_of(block)));
      for (int64_t channel = 0; channel < shape.channels; ++channel) {
        batch.signals[batch.count++] = {rows + channel, block, channel};
        if (batch.count < kSignals) continue;
        is_spoiled |= sum<kSignals>(batch);
        batch.count = 0;
      }
    }
    if (batch.count > kSignals / 2) return sum<kSignals>(batch) || is_spoiled;
    return (batch.count > 0 && sum<kSignals / 2>(batch)) || is_spoiled;
  }

 private:
  struct Signal {
    const T* input;
    int64_t block;
    int64_t channel;
  };

  struct BlockGroup {
    int64_t lefts[kFirBlock];  // Where the sample before each output lies in a signal's input.
    const T* weights;
    Signal signals[kSignals];
    int count = 0;
  };

  [[nodiscard]] const T* rows_from(int64_t row) const {
    const bool crosses = row < job_.kept_rows && row + job_.shape.span > job_.kept_rows;
    return crosses ? seam_.as<const T>().data() + (row - seam_row_) * job_.shape.channels : job_.row(row);
  }

  template <int kCount>
  [[nodiscard]] HWY_NOINLINE bool sum(const BlockGroup& batch) const {
    const D d;
    const FirShape& shape = job_.shape;
    const T* HWY_RESTRICT weights = batch.weights;
    const T* HWY_RESTRICT inputs[kCount];
    for (int s = 0; s < kCount; ++s) inputs[s] = batch.signals[std::min(s, batch.count - 1)].input;
    HWY_ALIGN T totals[kCount * kFirBlock];
    const int64_t channels = shape.channels;
    for (int first = 0; first < shape.span; first += kFirTerms) {
      V sums[kCount * kVectors];
      for (V& part : sums) part = hn::Zero(d);
      const int64_t end = std::min(first + kFirTerms, shape.span) * channels;
      for (int64_t i = first * channels; i < end; i += channels, weights += kFirBlock) {
        V w[kVectors];
        for (int v = 0; v < kVectors; ++v) w[v] = hn::Load(d, weights + v * kLanes);
#pragma GCC unroll 12
        for (int s = 0; s < kCount; ++s) {
          const V value = hn::Set(d, inputs[s][i]);
          for (int v = 0; v < kVectors; ++v)
            sums[s * kVectors + v] = hn::MulAdd(w[v], value, sums[s * kVectors + v]);
        }
      }
#pragma GCC unroll 12
      for (int n = 0; n < kCount * kVectors; ++n)
        hn::Store(first > 0 ? hn::Add(hn::Load(d, totals + n * kLanes), sums[n]) : sums[n], d,
                  totals + n * kLanes);
    }
    bool is_spoiled = false;
    for (int s = 0; s < batch.count; ++s)
      is_spoiled |= store(batch, batch.signals[s], totals + s * kFirBlock);
    return is_spoiled;
  }

  HWY_INLINE bool store(const BlockGroup& batch, const Signal& signal, T* HWY_RESTRICT totals) const {
    const D d;
    const int64_t channels = job_.shape.channels;
    V poison = hn::Zero(d);
    for (int v = 0; v < kVectors; ++v) {
      const V total = hn::Load(d, totals + v * kLanes);
      poison = hn::Or(poison, hn::Sub(total, total));
      const int64_t* places = batch.lefts + v * kLanes;
      const V left = gathered(d, [&](int j) { return signal.input[places[j]]; });
      if (hn::AllFalse(d, is_near(d, total, left, kWorstRounding))) continue;
      const auto is_flat = [&](intptr_t j) {
        return is_constant(job_, job_.shape.start_of(signal.block).after(v * kLanes + j).whole,
                           signal.channel);
      };
      const V right = gathered(d, [&](int j) { return signal.input[places[j] + channels]; });
      hn::Store(settle(d, total, left, right, is_flat), d, totals + v * kLanes);
    }
    const int64_t first_row = signal.block * kFirBlock - job_.shape.skipped;
    const int64_t first = std::max<int64_t>(-first_row, 0);
    const int64_t end = std::min<int64_t>(job_.shape.count - first_row, kFirBlock);
    T* out = job_.output + (first_row + first) * channels + signal.channel;
    if (end - first == kFirBlock) {
#pragma GCC unroll 16
      for (int j = 0; j < kFirBlock; ++j) out[j * channels] = totals[j];
    } else {
      for (int64_t j = first; j < end; ++j) out[(j - first) * channels] = totals[j];
    }
    return !hn::AllFalse(d, hn::IsNaN(poison));
  }

  const FirJob<T>& job_;
  int64_t seam_row_;
  Bytes seam_;
};

// Divides `items` equal parts of a job among the threads. Returns whether `run` returned true for any.
template <class Run>
bool run_items(Threads* threads, const FirShape& shape, int64_t items, const Run& run) {
  // Threads that wait for the next job spin, which would cost a live stream more than its small jobs do.
  constexpr int64_t kLeastTerms = 3'000'000;
  const int64_t terms = shape.blocks() * kFirBlock * 2 * shape.half * shape.channels;
  std::atomic<bool> is_spoiled = false;
  // Two multiply-adds take about as long as the copy of a byte.
  share(terms < kLeastTerms ? nullptr : threads, items, terms / items / 2, [&](int64_t first, int64_t end) {
    for (int64_t item = first; item < end; ++item) {
      if (run(item)) is_spoiled.store(true, std::memory_order_relaxed);
    }
  });
  return is_spoiled;
}

template <class T>
bool fir_any(Threads* threads, const FirJob<T>& job) {
  const FirShape& shape = job.shape;
  if (shape.channels >= static_cast<int64_t>(hn::MaxLanes(hn::ScalableTag<T>()))) {
    const Strips<T> strips(job);
    return run_items(threads, shape, strips.count(), [&](int64_t item) { return strips.run(item); });
  }
  // A round is kSignals periods of the weight table, so that even one channel gives kSignals signals.
  const Narrow<T> narrow(job);
  const int64_t phases = std::min(shape.table_blocks, shape.blocks());
  const int64_t round = shape.table_blocks * Narrow<T>::kSignals;
  return run_items(threads, shape, (shape.blocks() + round - 1) / round * phases, [&](int64_t item) {
    const int64_t start = item / phases * round + item % phases;
    return narrow.run(start, std::min(start + round, shape.blocks()));
  });
}

bool fir_f32(Threads* threads, const FirJob<float>& job) { return fir_any(threads, job); }
bool fir_f64(Threads* threads, const FirJob<double>& job) { return fir_any(threads, job); }

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(fir_f32);
HWY_EXPORT(fir_f64);

bool fir(Threads* threads, const FirJob<float>& job) { return HWY_DYNAMIC_DISPATCH(fir_f32)(threads, job); }
bool fir(Threads* threads, const FirJob<double>& job) { return HWY_DYNAMIC_DISPATCH(fir_f64)(threads, job); }

}  // namespace sig::cpu
#endif
