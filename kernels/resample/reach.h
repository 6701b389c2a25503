#pragma once

#include "kernels/cpu/scan.h"
#include "kernels/resample/row_history.h"

namespace sig {

// How many samples of a column a query depends on, on each side.
int reach_of(Method method, Scalar computed_in);

// Finds the rows that queries depend on. A missing cell is no sample, so a track that has some reaches
// further.
class Reach {
 public:
  struct Farthest {
    int64_t row;
    int64_t track = 0;  // The one that needs it.
  };

  Reach(Scalar scalar, const ColumnRules& rules, int samples, cpu::Threads* threads)
      : scalar_(scalar), rules_(rules), samples_(samples), threads_(threads) {}

  [[nodiscard]] int samples() const { return samples_; }

  // Call with the rows just added to the window. If they are few, it scans them for missing cells now, so
  // that each of the jobs that read them need not.
  void note(const Rows& rows);

  // The farthest row that any track needs, starting at `row` and going in `direction` (1 or −1).
  // A track that runs out of rows, or meets a gap, needs them up to its last sample. One whose knot in
  // `given_up` lies before `row` needs none.
  [[nodiscard]] Farthest farthest(const RowHistory& window, int64_t row, int direction,
                                  std::span<const int64_t> given_up = {}) const;

 private:
  // How many cells each channel misses in rows `first` to `end`. Empty if none does.
  template <class T>
  [[nodiscard]] std::vector<int> count_by_channel(const RowHistory& window, int64_t first, int64_t end) const;
  template <class T>
  [[nodiscard]] Farthest farthest_sample(const RowHistory& window, int64_t row, int direction, int64_t near,
                                         std::span<const int64_t> given_up) const;

  Scalar scalar_;
  ColumnRules rules_;
  int samples_;
  cpu::Threads* threads_;
  int64_t whole_rows_ = 0;  // The newest rows that are known to miss no cell.
};

}  // namespace sig
