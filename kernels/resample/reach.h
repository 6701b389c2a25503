#pragma once

#include "kernels/cpu/scan.h"
#include "kernels/resample/row_history.h"

namespace sig {

// How many samples of a column a query depends on, on each side.
int reach_of(Method method, Scalar computed_in);

// Finds the range of input rows that an output depends on. Missing cells do not count as samples, so a track
// with missing cells needs a wider range.
class Reach {
 public:
  struct Farthest {
    int64_t row;
    int64_t track = 0;  // The track that needs this row.
  };

  // `rules` must outlive this.
  Reach(Scalar scalar, const ColumnRules& rules, int samples, cpu::Threads* threads)
      : scalar_(scalar), rules_(rules), samples_(samples), threads_(threads) {}

  [[nodiscard]] int samples() const { return samples_; }

  // Call with the rows just added to the window. A few rows are scanned for missing cells once here, so that
  // the jobs that read them need not each scan them.
  void note(const Rows& rows);

  // Returns the farthest row that any track needs, starting at `row` and going in `direction` (1 or −1). At a
  // gap or the window's end, a track needs the rows up to its last sample. A track whose knot in `given_up`
  // lies before `row` needs no rows.
  [[nodiscard]] Farthest farthest(const RowHistory& window, int64_t row, int direction,
                                  std::span<const int64_t> given_up = {}) const;

 private:
  // Counts each channel's missing cells in the rows [first, end). Returns an empty vector if there are none.
  template <class T>
  [[nodiscard]] std::vector<int> count_by_channel(const RowHistory& window, int64_t first, int64_t end) const;
  template <class T>
  [[nodiscard]] Farthest farthest_sample(const RowHistory& window, int64_t row, int direction, int64_t near,
                                         std::span<const int64_t> given_up) const;

  Scalar scalar_;
  const ColumnRules& rules_;
  int samples_;
  cpu::Threads* threads_;
  int64_t whole_rows_ = 0;  // How many of the newest rows are known to have no missing cell.
};

}  // namespace sig
