#pragma once

#include <span>
#include <vector>

#include "kernels/base/threads.h"
#include "kernels/plan/tracks.h"

namespace sig::cpu {

// The figures of an open bin for every lane of a row. Rows are added in their order, so the bits do not
// depend on how they were cut. The sum is compensated: a day of rows would otherwise lose the promised
// digits.
class Bins {
 public:
  // Lanes that are in no track give a number of no meaning.
  Bins(const Tracks& tracks, int64_t channels, Threads* threads);

  // Adds the rows before ends[0] to the open bin, and those up to each further end to a new one. The last bin
  // stays open, and each of the others gives a row of `results`.
  void add(const float* rows, std::span<const int64_t> ends, double* results);
  void add(const double* rows, std::span<const int64_t> ends, double* results);
  // Gives the row of the open bin, and opens an empty one.
  void close(double* results);

  struct State {
    Threads* threads;
    int64_t channels;
    int parts;
    std::vector<double> methods;  // One for each lane.
    std::vector<double> figures;  // In the kernel's own layout. Empty for an empty bin.
    std::vector<double> next;     // Takes the new ones, while another thread may still read the old.
  };

 private:
  State state_;
};

}  // namespace sig::cpu
