#pragma once

#include <vector>

#include "kernels/base/rows.h"
#include "kernels/cpu/bins.h"
#include "kernels/resample/exact_bins.h"
#include "kernels/resample/pending_columns.h"
#include "kernels/times/bin_cursor.h"

namespace sig {

// Computes the mean, sum, minimum or maximum of the rows in each output step. No rows are stored, so a bin
// can be of any length.
class Binner {
 public:
  // `labels_end` is as in BinCursor.
  Binner(const Schema& input, const Tracks& tracks, const OutputTimes& output_times, bool labels_end,
         cpu::Threads* threads);

  void feed(const Rows& rows);
  // Closes the last bin.
  void finish();
  void clear();

  PendingColumns& pending() { return pending_; }

 private:
  // Lists the bins that `count` rows from `first` on close, and where the rows of each bin end among them.
  void find_ends(const Rows& rows, int64_t first, int64_t count);
  template <class T>
  void add(const std::byte* values, int64_t count, double* results);
  // Overwrites the integer columns of `results` with exact values. Throws Error if a sum overflows 64 bits.
  void add_integers(const std::byte* values, const Bytes& results);

  // Queues the results of the closed bins that lie between `start` and `end`.
  void keep_wanted(const Bytes& results);
  const Schema& input_;
  Scalar scalar_;
  int64_t channels_;
  const OutputTimes& output_times_;
  BinCursor open_;
  cpu::Threads* threads_;
  PendingColumns pending_;
  cpu::Bins bins_;
  ExactBins exact_bins_;
  bool is_open_ = false;

  std::vector<int64_t> closed_;
  std::vector<int64_t> ends_;
};

}  // namespace sig
