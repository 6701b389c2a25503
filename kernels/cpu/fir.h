#pragma once

#include <array>
#include <span>

#include "kernels/base/threads.h"
#include "kernels/plan/fft_plan.h"

namespace sig::cpu {

// A FIR job. Its input rows are in two consecutive pieces.
template <class T>
struct FirJob {
  FirShape shape;
  std::array<std::span<const T>, 2> input;
  const T* weights;
  T* output;
  int64_t kept_rows = std::ssize(input[0]) / shape.channels;
  int64_t rows = kept_rows + std::ssize(input[1]) / shape.channels;

  [[nodiscard]] const T* row(int64_t index) const {
    return index < kept_rows ? input[0].data() + index * shape.channels
                             : input[1].data() + (index - kept_rows) * shape.channels;
  }
};

// A kernel for each FilterForm. Each returns whether any result is NaN or infinite. `threads` may be null.
bool fir(Threads* threads, const FirJob<float>& job);
bool fir(Threads* threads, const FirJob<double>& job);
// `plan` and `lead` are as in FirTask.
bool fir_fft(Threads* threads, const FirJob<float>& job, const FftPlan& plan, int64_t lead);
bool fir_fft(Threads* threads, const FirJob<double>& job, const FftPlan& plan, int64_t lead);
bool fir_polynomial(Threads* threads, const FirJob<float>& job);
bool fir_polynomial(Threads* threads, const FirJob<double>& job);

}  // namespace sig::cpu
