#pragma once

#include <span>
#include <vector>

#include "kernels/base/threads.h"
#include "kernels/plan/tracks.h"

namespace sig::cpu {

// Accumulates each channel's sum, minimum, maximum and count for the bin methods. Rows are added in order, so
// results do not depend on buffer sizes. The sum is compensated, so a day of rows keeps its accuracy.
class Bins {
 public:
  // Channels that belong to no track get meaningless results.
  Bins(const Tracks& tracks, int64_t channels, Threads* threads);

  // Adds the rows before ends[0] to the open bin, and those up to each further end to a new one. The last bin
  // stays open, and each of the others gives a row of `results`.
  void add(const float* rows, std::span<const int64_t> ends, double* results);
  void add(const double* rows, std::span<const int64_t> ends, double* results);
  // Writes the open bin's row to `results`, and opens an empty bin.
  void close(double* results);

  struct State {
    Threads* threads;
    int64_t channels;
    int parts;
    std::vector<double> methods;  // Each channel's Method, as a double for SIMD comparison.
    std::vector<double> figures;  // The open bin's accumulators, in the kernel's layout. Empty at first.
    std::vector<double> next;     // Receives the new `figures` while other threads may read the old.
  };

 private:
  State state_;
};

}  // namespace sig::cpu
