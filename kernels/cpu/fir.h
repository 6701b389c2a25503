#pragma once

#include <array>
#include <span>

#include "kernels/cpu/threads.h"
#include "kernels/plan/fir_view.h"

namespace sig::cpu {

// A filter job. Its input rows are in two pieces, one after the other.
template <class T>
struct FirJob {
  FirShape shape;
  std::array<std::span<const T>, 2> input;
  const T* weights;
  T* output;
};

// Returns whether a result is NaN or infinite.
bool fir(Threads& threads, const FirJob<float>& job);
bool fir(Threads& threads, const FirJob<double>& job);

}  // namespace sig::cpu
