#pragma once

#include <vector>

#include "kernels/base/rows.h"
#include "kernels/cpu/bins.h"
#include "kernels/resample/exact_bins.h"
#include "kernels/resample/pending_columns.h"
#include "kernels/times/uniform_times.h"

namespace sig {

// Computes the mean, sum, minimum or maximum of the rows in each output step. No rows are stored, so a bin
// can be of any length.
class Binner {
 public:
  // A bin is [t, t + step), or with `labels_end`, (t − step, t].
  Binner(const Schema& input, const Tracks& tracks, const UniformTimes& output_times, bool labels_end,
         cpu::Threads* threads);

  [[nodiscard]] int64_t bin_of(int64_t knot) const;

  void feed(const Rows& rows);
  // Closes the last bin.
  void finish();
  void clear();

  PendingColumns& pending() { return pending_; }
  [[nodiscard]] int64_t first_open() const { return pending_.first_open; }

 private:
  // Lists the bins that `count` rows from `first` on close, and where the rows of each bin end among them.
  void find_ends(const Rows& rows, int64_t first, int64_t count);
  template <class T>
  void add(const std::byte* values, int64_t count, double* results);
  // Overwrites the integer columns of `results` with exact values. Throws Error if a sum overflows 64 bits.
  void add_integers(const std::byte* values, const Bytes& results);
  void open(int64_t knot);
  // Queues the results of the closed bins that lie between `start` and `end`.
  void keep_wanted(const Bytes& results);
  // The last knot that falls in the open bin.
  [[nodiscard]] int64_t last_knot() const {
    return edge_.whole - (labels_end_ || (edge_.remainder > 0 && !edge_.drops_fraction) ? 0 : 1);
  }

  const Schema& input_;
  Scalar scalar_;
  int64_t channels_;
  const UniformTimes& output_times_;
  bool labels_end_;
  cpu::Threads* threads_;
  PendingColumns pending_;
  cpu::Bins bins_;
  ExactBins exact_bins_;
  bool is_open_ = false;
  int64_t open_ = 0;
  Progression edge_;  // Where the open bin ends.
  std::vector<int64_t> closed_;
  std::vector<int64_t> ends_;
};

}  // namespace sig
