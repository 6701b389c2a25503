// Both kernels keep twelve vectors of sums in registers, so that the multiply-adds and not the loads set the
// pace.

#include "kernels/cpu/fir.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "kernels/base/bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fir.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
const T* row_of(const FirJob<T>& job, int64_t row) {
  const int64_t place = row * job.shape.lanes;
  const int64_t kept = std::ssize(job.input[0]);
  return place < kept ? job.input[0].data() + place : job.input[1].data() + (place - kept);
}

// Settles the sums of a block in place. Returns whether one is not finite.
template <class T>
bool settle_block(const FirJob<T>& job, int64_t block) {
  const FirShape& shape = job.shape;
  Progression at = shape.start_of(block);
  int spoiled = 0;
  for (int j = 0; j < kFirBlock; ++j, at.advance()) {
    if (shape.output_row(block, j) < 0) continue;
    T* HWY_RESTRICT out = job.output + shape.output_row(block, j) * shape.lanes;
    const T* HWY_RESTRICT left = row_of(job, at.whole);
    const T* HWY_RESTRICT right = row_of(job, at.whole + 1);
    for (int64_t lane = 0; lane < shape.lanes; ++lane) {
      out[lane] = settled(out[lane], left[lane], right[lane]);
      spoiled |= std::abs(out[lane]) <= std::numeric_limits<T>::max() ? 0 : 1;
    }
  }
  return spoiled != 0;
}

// For rows that fill a vector: each lane takes a column, and a pass takes four outputs through only the rows
// that they have weights for.
template <class T>
class Wide {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  static constexpr int64_t kLanes = hn::MaxLanes(D());
  static constexpr int kOutputs = 4;
  static constexpr int kPasses = kFirBlock / kOutputs;

 public:
  Wide(const FirJob<T>& job, int64_t block)
      : job_(job), block_(block), weights_(job.weights + job.shape.first_weight(block)) {
    Progression at = job.shape.start_of(block);
    first_row_ = job.shape.first_row(at);
    for (int j = 0; j < kFirBlock; ++j, at.advance()) {
      const auto low = static_cast<int>(job.shape.first_row(at) - first_row_);
      if (j % kOutputs == 0) low_[j / kOutputs] = low;
      high_[j / kOutputs] = low + 2 * job.shape.half;
    }
    // The next block's new rows are asked for in order, since strips read them in none that a prefetcher
    // follows.
    const int64_t rows = static_cast<int64_t>(job.input[0].size() + job.input[1].size()) / job.shape.lanes;
    coming_ = reinterpret_cast<uintptr_t>(row_of(job, std::min(first_row_ + job.shape.span, rows - 1)));
    coming_step_ =
        (job.shape.first_row(at) - first_row_) * kLanes * sizeof(T) / (kPasses * (high_[0] - low_[0])) + 1;
  }

  void run() {
    const int64_t lanes = job_.shape.lanes;
    int64_t lane = 0;
    for (; lane + 3 * kLanes <= lanes; lane += 3 * kLanes) strip<3>(lane);
    if (lane + 2 * kLanes <= lanes) strip<2>(std::exchange(lane, lane + 2 * kLanes));
    for (; lane < lanes; lane += kLanes) strip<1>(std::min(lane, lanes - kLanes));
  }

 private:
  template <int kVectors>
  HWY_NOINLINE void strip(int64_t lane) {
    const int64_t seam = std::ssize(job_.input[0]) / job_.shape.lanes - first_row_;
    for (int pass = 0; pass < kPasses; ++pass) {
      for (int first = low_[pass]; first < high_[pass]; first += kFirTerms) {
        const int end = std::min(first + kFirTerms, high_[pass]);
        const auto middle = static_cast<int>(std::clamp<int64_t>(seam, first, end));
        V sums[kOutputs * kVectors];
        for (V& sum : sums) sum = hn::Zero(D());
        add_rows<kVectors>(sums, pass, lane, first, middle);
        add_rows<kVectors>(sums, pass, lane, middle, end);
        store<kVectors>(sums, pass, lane, first > low_[pass]);
      }
    }
  }

  template <int kVectors>
  HWY_INLINE void add_rows(V* HWY_RESTRICT sums, int pass, int64_t lane, int first, int end) {
    if (first == end) return;
    const D d;
    const int64_t lanes = job_.shape.lanes;
    const T* HWY_RESTRICT row = row_of(job_, first_row_ + first) + lane;
    const T* HWY_RESTRICT weight = weights_ + first * kFirBlock + pass * kOutputs;
    uintptr_t coming = coming_;
    const uintptr_t coming_step = coming_step_ * kVectors;
    for (int i = first; i < end; ++i, row += lanes, weight += kFirBlock, coming += coming_step) {
      __builtin_prefetch(reinterpret_cast<const void*>(coming), 0, 2);
      V values[kVectors];
      for (int v = 0; v < kVectors; ++v) values[v] = hn::LoadU(d, row + v * kLanes);
#pragma GCC unroll 4
      for (int j = 0; j < kOutputs; ++j) {
        const V w = hn::Set(d, weight[j]);
        for (int v = 0; v < kVectors; ++v)
          sums[j * kVectors + v] = hn::MulAdd(w, values[v], sums[j * kVectors + v]);
      }
    }
    coming_ = coming;
  }

  template <int kVectors>
  HWY_INLINE void store(const V* HWY_RESTRICT sums, int pass, int64_t lane, bool adds) const {
    const D d;
#pragma GCC unroll 4
    for (int j = 0; j < kOutputs; ++j) {
      const int64_t row = job_.shape.output_row(block_, pass * kOutputs + j);
      if (row < 0) continue;
      T* out = job_.output + row * job_.shape.lanes + lane;
      for (int v = 0; v < kVectors; ++v) {
        const V sum = sums[j * kVectors + v];
        hn::StoreU(adds ? hn::Add(hn::LoadU(d, out + v * kLanes), sum) : sum, d, out + v * kLanes);
      }
    }
  }

  const FirJob<T>& job_;
  int64_t block_;
  const T* weights_;
  int64_t first_row_;
  int low_[kPasses] = {};
  int high_[kPasses] = {};
  uintptr_t coming_;
  uintptr_t coming_step_;
};

// For fewer columns: each lane takes an output of a block. The weights that are loaded serve several
// *signals*, which are the columns of that block and of the later ones that have the same weights.
template <class T>
class Narrow {
  using D = hn::CappedTag<T, kFirBlock>;
  using V = hn::Vec<D>;
  static constexpr int kLanes = hn::MaxLanes(D());
  static constexpr int kVectors = kFirBlock / kLanes;

 public:
  static constexpr int kSignals = std::clamp(12 / kVectors, 2, 8);

  // The job's input is in one piece. Takes every `table_blocks`th block from `first` up to `end`.
  static void run(const FirJob<T>& job, int64_t first, int64_t end) {
    const FirShape& shape = job.shape;
    const T* weights = job.weights + shape.first_weight(first);
    Signal signals[kSignals] = {};
    int count = 0;
    for (int64_t block = first; block < end; block += shape.table_blocks) {
      const T* row = job.input[1].data() + shape.first_row(shape.start_of(block)) * shape.lanes;
      for (int64_t lane = 0; lane < shape.lanes; ++lane) {
        signals[count++] = {row + lane, block, lane};
        if (count == kSignals) sum<kSignals>(job, weights, signals, std::exchange(count, 0));
      }
    }
    if (count > 2) return sum<kSignals>(job, weights, signals, count);
    if (count > 0) sum<2>(job, weights, signals, count);
  }

 private:
  struct Signal {
    const T* input;
    int64_t block;
    int64_t lane;
  };

  template <int kCount>
  static HWY_NOINLINE void sum(const FirJob<T>& job, const T* HWY_RESTRICT weights, const Signal* signals,
                               int count) {
    const D d;
    const FirShape& shape = job.shape;
    const T* HWY_RESTRICT inputs[kCount];
    for (int s = 0; s < kCount; ++s) inputs[s] = signals[std::min(s, count - 1)].input;
    HWY_ALIGN T totals[kCount * kFirBlock] = {};
    const int64_t lanes = shape.lanes;
    for (int first = 0; first < shape.span; first += kFirTerms) {
      V sums[kCount * kVectors];
      for (V& part : sums) part = hn::Zero(d);
      const int64_t end = std::min(first + kFirTerms, shape.span) * lanes;
      for (int64_t i = first * lanes; i < end; i += lanes, weights += kFirBlock) {
        V w[kVectors];
        for (int v = 0; v < kVectors; ++v) w[v] = hn::Load(d, weights + v * kLanes);
#pragma GCC unroll 8
        for (int s = 0; s < kCount; ++s) {
          const V value = hn::Set(d, inputs[s][i]);
          for (int v = 0; v < kVectors; ++v)
            sums[s * kVectors + v] = hn::MulAdd(w[v], value, sums[s * kVectors + v]);
        }
      }
#pragma GCC unroll 12
      for (int n = 0; n < kCount * kVectors; ++n)
        hn::Store(hn::Add(hn::Load(d, totals + n * kLanes), sums[n]), d, totals + n * kLanes);
    }
    for (int s = 0; s < count; ++s) {
      const int64_t first_row = signals[s].block * kFirBlock - shape.skipped;
      for (int64_t j = std::max<int64_t>(-first_row, 0);
           j < std::min<int64_t>(shape.count - first_row, kFirBlock); ++j) {
        job.output[(first_row + j) * lanes + signals[s].lane] = totals[s * kFirBlock + j];
      }
    }
  }
};

template <class T>
bool fir_narrow(Threads& threads, FirJob<T> job) {
  const FirShape& shape = job.shape;
  Bytes joined;
  if (!job.input[0].empty()) {
    joined = allocate_bytes(job.input[0].size_bytes() + job.input[1].size_bytes());
    std::ranges::copy(job.input[1], std::ranges::copy(job.input[0], joined.as<T>().begin()).out);
    job.input = {{{}, joined.as<const T>()}};
  }
  // A round of the table is repeated often enough to fill the signals.
  const int64_t phases = std::min(shape.table_blocks, shape.blocks());
  const int64_t round = shape.table_blocks * Narrow<T>::kSignals;
  const int64_t rounds = (shape.blocks() + round - 1) / round;
  std::atomic<bool> is_spoiled = false;
  threads.share(rounds * phases, Narrow<T>::kSignals * shape.lanes * shape.span * sizeof(T),
                [&](int64_t first, int64_t end) {
                  for (int64_t item = first; item < end; ++item) {
                    const int64_t start = item / phases * round + item % phases;
                    const int64_t stop = std::min(start + round, shape.blocks());
                    Narrow<T>::run(job, start, stop);
                    for (int64_t block = start; block < stop; block += shape.table_blocks) {
                      if (settle_block(job, block)) is_spoiled = true;
                    }
                  }
                });
  return is_spoiled;
}

template <class T>
bool fir_any(Threads& threads, const FirJob<T>& job) {
  if (job.shape.lanes < static_cast<int64_t>(hn::MaxLanes(hn::ScalableTag<T>())))
    return fir_narrow(threads, job);
  std::atomic<bool> is_spoiled = false;
  threads.share(job.shape.blocks(), job.shape.lanes * job.shape.span * sizeof(T),
                [&](int64_t first, int64_t end) {
                  for (int64_t block = first; block < end; ++block) {
                    Wide<T>(job, block).run();
                    if (settle_block(job, block)) is_spoiled = true;
                  }
                });
  return is_spoiled;
}

bool fir_f32(Threads& threads, const FirJob<float>& job) { return fir_any(threads, job); }
bool fir_f64(Threads& threads, const FirJob<double>& job) { return fir_any(threads, job); }

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(fir_f32);
HWY_EXPORT(fir_f64);

bool fir(Threads& threads, const FirJob<float>& job) { return HWY_DYNAMIC_DISPATCH(fir_f32)(threads, job); }
bool fir(Threads& threads, const FirJob<double>& job) { return HWY_DYNAMIC_DISPATCH(fir_f64)(threads, job); }

}  // namespace sig::cpu
#endif
