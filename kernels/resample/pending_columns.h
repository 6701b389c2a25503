#pragma once

#include <span>

#include "kernels/base/byte_queue.h"
#include "kernels/plan/tracks.h"

namespace sig {

// The result of a method where it has no samples.
inline double empty_value(Method method) { return method == Method::count ? 0 : NAN; }

// Results for some tracks, which wait on the host until the other tracks of their rows are ready.
class PendingColumns {
 public:
  // The output rows that have results. In all other rows, these tracks have empty_value().
  struct Part {
    Bytes numbers;  // Ascending row numbers, as int64.
    Bytes values;   // A whole row of f64 for each.
  };

  PendingColumns(const Tracks& tracks, int64_t channels) : tracks_(tracks), channels_(channels) {}

  // The results for all output rows before this one are final.
  int64_t first_open = INT64_MAX;

  // Rows are added in order. `values` are whole rows, of which only the tracks' channels count.
  void add(std::span<const int64_t> rows, std::span<const double> values);
  void add(int64_t row, std::span<const double> values) { add({&row, 1}, values); }
  void clear();

  // The first row with results, from `first` on; INT64_MAX if there is none. Earlier ones are dropped.
  int64_t first_filled(int64_t first);
  // Removes and returns the results for the rows [first, end).
  Part take(int64_t first, int64_t end);
  // Copies the tracks' channels from `part` into `rows`, which start at output row `first`. Thread-safe.
  void write(const Part& part, int64_t first, std::span<double> rows) const;

 private:
  [[nodiscard]] size_t count_before(int64_t row) const;

  Tracks tracks_;
  int64_t channels_;
  ByteQueue numbers_;
  ByteQueue values_;
};

}  // namespace sig
