// A long FIR filter by FFT. Frames are tied to the numbers of the output rows, and each channel is filtered
// alone, so the bits depend neither on how the rows were cut nor on the other channels.

#include <atomic>
#include <bit>
#include <utility>

#include "kernels/cpu/fir.h"
#include "kernels/plan/fft_plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fir_fft.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/fft-inl.h"
#include "kernels/cpu/planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// Whether an FFT is as good as the direct sum for these samples. Its rounding error follows the loudest of
// them, so it would drown a much quieter passage, and one NaN would spoil all its results.
template <class T>
bool suits_fft(const T* samples, int count, int half) {
  constexpr T kMostRange = 64;
  using Bits = hwy::MakeSigned<T>;
  const hn::ScalableTag<T> d;
  const hn::RebindToSigned<decltype(d)> bits;  // As integers, magnitudes keep their order, and NaN is last.
  const int length = half / 16 * 16;           // Every output's window holds a whole chunk of this length.
  Bits loudest = 0;
  Bits quietest = std::bit_cast<Bits>(std::numeric_limits<T>::max());
  for (int end = length; end < count + length; end += length) {
    const T* chunk = samples + std::min(end, count) - length;
    auto peaks = hn::Zero(bits);
    for (int i = 0; i < length; i += hn::MaxLanes(d))
      peaks = hn::Max(peaks, hn::BitCast(bits, hn::Abs(hn::LoadU(d, chunk + i))));
    const Bits peak = hn::GetLane(hn::MaxOfLanes(bits, peaks));
    loudest = std::max(loudest, peak);
    quietest = peak > 0 ? std::min(quietest, peak) : quietest;  // Silence is made exact afterwards.
  }
  const auto low = std::bit_cast<T>(quietest);
  const auto high = std::bit_cast<T>(loudest);
  return high / kMostRange <= low && high < std::numeric_limits<T>::max() * T{0x1p-20} &&
         low > std::numeric_limits<T>::min() * T{0x1p40};
}

// Filters frames of a job on one thread.
template <class T>
class FrameFilter {
 public:
  FrameFilter(const FirJob<T>& job, const FftPlan& plan, int64_t lead)
      : job_(job),
        plan_(plan),
        sizes_(plan.shape),
        skipped_(lead + job.shape.skipped),
        first_row_(job.shape.positions.whole - plan.positions.after(lead).whole) {}

  [[nodiscard]] int64_t frames() const { return (skipped_ + job_.shape.count - 1) / sizes_.outputs() + 1; }

  // Whether the signal fills too little of the frame to repay its transforms.
  [[nodiscard]] bool is_sparse(int64_t frame) const {
    const int64_t first = first_row_ + frame * sizes_.advance();
    return 3 * (std::min(first + sizes_.rows(), job_.rows) - std::max<int64_t>(first, 0)) < sizes_.rows();
  }

  // Filters up to kMostPlanes channels. Returns whether a result is not finite.
  bool run(int64_t frame, int64_t channel) {
    if (memory_.size == 0) allocate();
    const int64_t channels = job_.shape.channels;
    input_.count = output_.count = std::min(kMostPlanes<T>, channels - channel);
    const Planes<T> input =
        read_planes(job_, first_row_ + frame * sizes_.advance(), sizes_.rows(), channel, input_);
    const int64_t start = frame * sizes_.outputs() - skipped_;  // In the job's output.
    const int64_t first = std::max<int64_t>(-start, 0);
    const int64_t end = std::min<int64_t>(job_.shape.count - start, sizes_.outputs());
    const bool is_in_place = channels == 1 && end - first == sizes_.outputs();
    const Planes<T> output = is_in_place ? Planes<T>{job_.output + start, 0, 1} : output_;
    bool is_spoiled = false;
    for (ptrdiff_t i = 0; i < input_.count; ++i) {
      if (is_sparse(frame) || !suits_fft(input[i], sizes_.rows(), job_.shape.half)) {
        // A NaN that reaches no output still changes how the frame is computed, so the caller must hear of
        // it.
        is_spoiled |=
            std::any_of(input[i], input[i] + sizes_.rows(), [](T sample) { return std::isnan(sample); });
        is_spoiled |= sum_directly(input[i], output[i], first, end);
      } else {
        transform(input[i], output[i]);
        keep_constants(input[i], output[i]);
      }
    }
    if (!is_in_place)
      merge_rows(output_.from(first), end - first, job_.output + (start + first) * channels + channel,
                 channels);
    return is_spoiled;
  }

 private:
  void allocate() {
    const int64_t planes = std::min(kMostPlanes<T>, job_.shape.channels);
    input_ = {nullptr, plane_stride(sizes_.rows()), planes};
    output_ = {nullptr, plane_stride(sizes_.outputs()), planes};
    spectra_ = {nullptr, plane_stride(sizes_.size), 2 * sizes_.down};
    results_ = {nullptr, plane_stride(sizes_.size), 2 * sizes_.up};
    const std::array all = {&input_, &output_, &spectra_, &results_};
    size_t size = 0;
    for (const Planes<T>* each : all) size += each->stride * each->count;
    memory_ = allocate_bytes(size * sizeof(T));
    T* next = memory_.as<T>().data();
    for (Planes<T>* each : all) each->data = std::exchange(next, next + each->stride * each->count);
  }

  bool sum_directly(const T* samples, T* results, int64_t first, int64_t end) const {
    FirShape shape = job_.shape;
    shape.channels = 1;
    shape.positions = plan_.positions.after(first / kFirBlock * kFirBlock);
    shape.skipped = static_cast<int>(first % kFirBlock);
    shape.count = end - first;
    shape.first_in_table = first / kFirBlock % shape.table_blocks;
    const std::span<const T> input(samples, sizes_.rows());
    return fir(nullptr, FirJob<T>{shape, {std::span<const T>(), input}, job_.weights, results + first});
  }

  // In `spectra_` and `results_`, the real parts of all phases come first.
  void transform(const T* samples, T* results) const {
    const auto [up, down, size, hop] = sizes_;
    for (int part = 0; part < 2; ++part)
      split_rows(samples + part * hop * down, down, size, {spectra_[part * down], spectra_.stride, down});
    for (int phase = 0; phase < down; ++phase)
      Fft<T, false>::run(plan_, spectra_[phase], spectra_[down + phase]);
    for (int phase = 0; phase < up; ++phase) {
      const T* filters = plan_.spectra.template as<const T>().data() + phase * down * 2 * size;
      (this->*(down == 1 ? &FrameFilter::multiply<1>
                         : (down == 2 ? &FrameFilter::multiply<2> : &FrameFilter::multiply<3>)))(
          filters, results_[phase], results_[up + phase]);
      Fft<T, true>::run(plan_, results_[phase], results_[up + phase]);
    }
    for (int part = 0; part < 2; ++part)
      merge_rows({results_[part * up], results_.stride, up}, hop, results + part * hop * up, up);
  }

  template <int kPhases>
  void multiply(const T* HWY_RESTRICT filters, T* HWY_RESTRICT re, T* HWY_RESTRICT im) const {
    const hn::ScalableTag<T> d;
    const ptrdiff_t size = sizes_.size;
    const Planes<T> spectra = spectra_;
    for (ptrdiff_t i = 0; i < size; i += hn::MaxLanes(d)) {
      auto sum_re = hn::Zero(d);
      auto sum_im = hn::Zero(d);
      for (int phase = 0; phase < kPhases; ++phase) {
        const auto x_re = hn::Load(d, spectra[phase] + i);
        const auto x_im = hn::Load(d, spectra[kPhases + phase] + i);
        const auto h_re = hn::Load(d, filters + 2 * phase * size + i);
        const auto h_im = hn::Load(d, filters + (2 * phase + 1) * size + i);
        sum_re = hn::NegMulAdd(x_im, h_im, hn::MulAdd(x_re, h_re, sum_re));
        sum_im = hn::MulAdd(x_im, h_re, hn::MulAdd(x_re, h_im, sum_im));
      }
      hn::Store(sum_re, d, re + i);
      hn::Store(sum_im, d, im + i);
    }
  }

  void keep_constants(const T* samples, T* results) const {
    const int half = job_.shape.half;
    // The first output whose window starts at `row` or later.
    const auto first_from = [&](int row) {
      int output = std::max(row / sizes_.down - 1, 0) * sizes_.up;
      for (Progression at = plan_.positions.after(output); job_.shape.first_row(at) < row; at.advance())
        ++output;
      return std::min(output, sizes_.outputs());
    };
    find_constant_runs(samples, sizes_.rows(), half, [&](int first, int end, T value) {
      std::fill(results + first_from(first), results + first_from(end - 2 * half + 1), value);
    });
  }

  const FirJob<T>& job_;
  const FftPlan& plan_;
  FftShape sizes_;
  int64_t skipped_;    // Outputs of the first frame that the job does not want.
  int64_t first_row_;  // Of that frame. It is negative if the signal starts later.
  Bytes memory_;
  Planes<T> input_{};
  Planes<T> output_{};
  Planes<T> spectra_{};
  Planes<T> results_{};
};

template <class T>
bool fir_by_fft(Threads* threads, const FirJob<T>& job, const FftPlan& plan, int64_t lead) {
  const FrameFilter<T> frames(job, plan, lead);
  if (frames.frames() == 1 && frames.is_sparse(0)) return fir(threads, job);
  const int64_t strips = (job.shape.channels - 1) / kMostPlanes<T> + 1;
  const size_t strip_bytes =
      job.shape.channels / strips * (plan.shape.rows() + plan.shape.outputs()) * sizeof(T);
  std::atomic<bool> is_spoiled = false;
  // A byte takes about as long as the copy of two.
  share(threads, frames.frames() * strips, 2 * strip_bytes, [&](int64_t first, int64_t end) {
    FrameFilter<T> filter = frames;
    for (int64_t item = first; item < end; ++item) {
      if (filter.run(item / strips, item % strips * kMostPlanes<T>)) is_spoiled = true;
    }
  });
  return is_spoiled;
}

bool fir_by_fft_f32(Threads* threads, const FirJob<float>& job, const FftPlan& plan, int64_t lead) {
  return fir_by_fft(threads, job, plan, lead);
}
bool fir_by_fft_f64(Threads* threads, const FirJob<double>& job, const FftPlan& plan, int64_t lead) {
  return fir_by_fft(threads, job, plan, lead);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(fir_by_fft_f32);
HWY_EXPORT(fir_by_fft_f64);

bool fir_fft(Threads* threads, const FirJob<float>& job, const FftPlan& plan, int64_t lead) {
  return HWY_DYNAMIC_DISPATCH(fir_by_fft_f32)(threads, job, plan, lead);
}
bool fir_fft(Threads* threads, const FirJob<double>& job, const FftPlan& plan, int64_t lead) {
  return HWY_DYNAMIC_DISPATCH(fir_by_fft_f64)(threads, job, plan, lead);
}

}  // namespace sig::cpu
#endif
