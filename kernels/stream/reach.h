#pragma once

#include "kernels/stream/window.h"

namespace sig {

// How many samples of its own column a query depends on, on each side.
int reach_of(Method method, Scalar computed_in);

// Finds the rows that queries depend on. A missing cell is no sample, so a column that has some reaches
// further.
class Reach {
 public:
  Reach(const Format& format, int samples, int64_t longest_step)
      : type_(format.type), columns_(format.columns), samples_(samples), longest_step_(longest_step) {}

  [[nodiscard]] int samples() const { return samples_; }

  // The farthest row that any column needs, starting at `row` and going in `direction` (1 or −1).
  // A column that runs out of rows, or meets a gap, needs them up to its last sample.
  [[nodiscard]] int64_t farthest(const Window& window, int64_t row, int direction) const;

 private:
  template <class T>
  [[nodiscard]] int64_t farthest_sample(const Window& window, int64_t row, int direction, int64_t near) const;

  SampleType type_;
  int64_t columns_;
  int samples_;
  int64_t longest_step_;
};

}  // namespace sig
