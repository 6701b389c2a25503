// A short FIR filter at any ratio. Each output's weights come from polynomials and serve all channels.

#include <atomic>
#include <bit>
#include <numeric>
#include <optional>

#include "kernels/cpu/fir.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fir_polynomial.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// Returns the sum of the lanes of v[i] in lane i. Every sum is made in the same order.
template <class D>
HWY_INLINE hn::Vec<D> lane_sums([[maybe_unused]] D d, hn::Vec<D>* HWY_RESTRICT v) {
#if HWY_TARGET != HWY_SCALAR
  constexpr int kLanes = hn::MaxLanes(D());
  constexpr int kInBlock = 16 / sizeof(hn::TFromD<D>);
#pragma GCC unroll 2
  for (int first = 0; first < kLanes; first += kInBlock) {
#pragma GCC unroll 2
    for (int count = kInBlock / 2; count > 0; count /= 2) {
#pragma GCC unroll 2
      for (int i = first; i < first + count; ++i)
        v[i] =
            hn::Add(hn::InterleaveLower(d, v[i], v[i + count]), hn::InterleaveUpper(d, v[i], v[i + count]));
    }
  }
  if constexpr (kLanes > kInBlock)
    return hn::Add(hn::ConcatLowerLower(d, v[kInBlock], v[0]), hn::ConcatUpperUpper(d, v[kInBlock], v[0]));
#endif
  return v[0];
}

// The weights of a chunk stay in the first-level cache while its channels are summed.
constexpr int kChunkOutputs = 256;

// If a chunk can be whole periods of the outputs' phases, all chunks have the same weights.
int64_t chunk_outputs(const Progression& positions) {
  const uint64_t period = positions.denominator / std::gcd(positions.step_remainder, positions.denominator);
  return static_cast<int64_t>(period <= kChunkOutputs ? kChunkOutputs / period * period : kChunkOutputs / 2);
}

// Filters chunks of a job on one thread. The lanes of a vector take the taps of one output.
template <class T, int kTaps>
class ChunkFilter {
  using D = hn::CappedTag<T, 32 / sizeof(T)>;
  using V = hn::Vec<D>;
  static constexpr int kLanes = hn::MaxLanes(D());

 public:
  explicit ChunkFilter(const FirJob<T>& job)
      : job_(job),
        outputs_(chunk_outputs(job.shape.positions)),
        input_{nullptr, plane_stride((job.shape.positions.step_whole + 1) * kChunkOutputs + kTaps), 0},
        memory_(allocate_bytes(std::min(kMostPlanes<T>, job.shape.channels) * input_.stride * sizeof(T))) {
    input_.data = memory_.as<T>().data();
  }

  // Returns whether a result is not finite.
  bool run(int64_t chunk) {
    const FirShape& shape = job_.shape;
    const int64_t first = chunk * outputs_;
    const auto count = static_cast<int>(std::min<int64_t>(outputs_, shape.count - first));
    const Progression at = shape.positions.after(shape.skipped + first);
    if (at.remainder != made_for_ || count < outputs_) make_weights(at, count);
    made_for_ = at.remainder;
    const int rows = starts_[count - 1] + kTaps;
    bool is_spoiled = false;
    for (int64_t channel = 0; channel < shape.channels; channel += kMostPlanes<T>) {
      input_.count = std::min(kMostPlanes<T>, shape.channels - channel);
      const Planes<T> output{results_, kChunkOutputs + 16, input_.count};
      const Planes<T> input = read_planes(job_, shape.first_row(at), rows, channel, input_);
      for (ptrdiff_t i = 0; i < input_.count; ++i) {
        is_spoiled |= sum(input[i], output[i], count);
        find_constant_runs(input[i], rows, kTaps / 2, [&](int low, int end, T value) {
          std::fill(output[i] + (std::lower_bound(starts_, starts_ + count, low) - starts_),
                    output[i] + (std::upper_bound(starts_, starts_ + count, end - kTaps) - starts_), value);
        });
      }
      merge_rows(output, count, job_.output + first * shape.channels + channel, shape.channels);
    }
    return is_spoiled;
  }

 private:
  HWY_NOINLINE void make_weights(Progression at, int count) {
    constexpr int kTerms = kPolynomialTerms<T>;
    const D d;
    const T* HWY_RESTRICT table = job_.weights;
    // Each fraction of a row becomes an integer of 64 bits. Floats would take as long as the polynomials.
    const int spare = std::countl_zero(at.denominator);
    const auto reciprocal = static_cast<uint64_t>(((__uint128_t{1} << 127) - 1) / (at.denominator << spare));
    uint64_t fractions[kChunkOutputs];
    at.whole = 0;
    for (int j = 0; j < count; ++j, at.advance()) {
      starts_[j] = static_cast<int>(at.whole);
      fractions[j] = static_cast<uint64_t>(__uint128_t{at.remainder << spare} * reciprocal >> 64) << 1;
    }
    constexpr int kPieceBits = std::countr_zero(unsigned{kPolynomialPieces});
    T arguments[kChunkOutputs];
    for (int j = 0; j < count; ++j) {
      // The bits after the piece's become the fraction of a float from 1 to 2.
      constexpr int kDigits = std::numeric_limits<T>::digits - 1;
      const auto digits = static_cast<hwy::MakeUnsigned<T>>(fractions[j] << kPieceBits >> (64 - kDigits));
      arguments[j] = std::bit_cast<T>(digits | std::bit_cast<hwy::MakeUnsigned<T>>(T{1})) - T{1.5};
    }
    for (int j = 0; j < count; ++j) {
      const V argument = hn::Set(d, arguments[j]);
      const T* terms = table + (fractions[j] >> (64 - kPieceBits)) * kTerms * kTaps;
#pragma GCC unroll 8
      for (int tap = 0; tap < kTaps; tap += kLanes) {
        V weight = hn::Load(d, terms + (kTerms - 1) * kTaps + tap);
        for (int n = kTerms - 2; n >= 0; --n)
          weight = hn::MulAdd(weight, argument, hn::Load(d, terms + n * kTaps + tap));
        hn::Store(weight, d, weights_ + j * kTaps + tap);
      }
    }
    // The last vector of outputs is filled with copies.
    for (int j = count; j % kLanes != 0; ++j) {
      starts_[j] = starts_[j - 1];
      std::copy_n(weights_ + (j - 1) * kTaps, kTaps, weights_ + j * kTaps);
    }
  }

  HWY_NOINLINE bool sum(const T* HWY_RESTRICT samples, T* HWY_RESTRICT results, int count) const {
    const D d;
    V poison = hn::Zero(d);
    for (int first = 0; first < count; first += kLanes) {
      V sums[kLanes];
#pragma GCC unroll 8
      for (int j = 0; j < kLanes; ++j) {
        const T* window = samples + starts_[first + j];
        const T* weights = weights_ + (first + j) * kTaps;
        sums[j] = hn::Mul(hn::Load(d, weights), hn::LoadU(d, window));
#pragma GCC unroll 8
        for (int tap = kLanes; tap < kTaps; tap += kLanes)
          sums[j] = hn::MulAdd(hn::Load(d, weights + tap), hn::LoadU(d, window + tap), sums[j]);
      }
      const V totals = lane_sums(d, sums);
      hn::Store(totals, d, results + first);
      poison = hn::Or(poison, hn::Sub(totals, totals));
    }
    return !hn::AllFalse(d, hn::IsNaN(poison));
  }

  const FirJob<T>& job_;
  int64_t outputs_;
  std::optional<uint64_t> made_for_;  // The phase of the chunk that `starts_` and `weights_` are for.
  Planes<T> input_;
  Bytes memory_;
  int starts_[kChunkOutputs];  // Each output's first row, counted from that of the chunk.
  HWY_ALIGN T weights_[kChunkOutputs * kTaps];
  HWY_ALIGN T results_[(kChunkOutputs + 16) * kMostPlanes<T>];
};

template <class T, int kTaps>
bool fir_by_chunks(Threads* threads, const FirJob<T>& job) {
  std::atomic<bool> is_spoiled = false;
  const int64_t outputs = chunk_outputs(job.shape.positions);
  const int64_t chunks = (job.shape.count + outputs - 1) / outputs;
  // An output takes about as long as the copy of a byte for each tap.
  share(threads, chunks, outputs * kTaps * job.shape.channels, [&](int64_t first, int64_t end) {
    ChunkFilter<T, kTaps> filter(job);
    for (int64_t chunk = first; chunk < end; ++chunk) {
      if (filter.run(chunk)) is_spoiled = true;
    }
  });
  return is_spoiled;
}

// Only quality=best, which computes in f64, has 32 taps.
bool fir_by_chunks_f32(Threads* threads, const FirJob<float>& job) {
  return job.shape.half == 8 ? fir_by_chunks<float, 16>(threads, job)
                             : fir_by_chunks<float, 24>(threads, job);
}
bool fir_by_chunks_f64(Threads* threads, const FirJob<double>& job) {
  if (job.shape.half == 16) return fir_by_chunks<double, 32>(threads, job);
  return job.shape.half == 8 ? fir_by_chunks<double, 16>(threads, job)
                             : fir_by_chunks<double, 24>(threads, job);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(fir_by_chunks_f32);
HWY_EXPORT(fir_by_chunks_f64);

bool fir_polynomial(Threads* threads, const FirJob<float>& job) {
  return HWY_DYNAMIC_DISPATCH(fir_by_chunks_f32)(threads, job);
}
bool fir_polynomial(Threads* threads, const FirJob<double>& job) {
  return HWY_DYNAMIC_DISPATCH(fir_by_chunks_f64)(threads, job);
}

}  // namespace sig::cpu
#endif
