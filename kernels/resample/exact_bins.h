#pragma once

#include <span>
#include <vector>

#include <cmath>
#include "kernels/base/schema.h"
#include "kernels/plan/tracks.h"

namespace sig {

// Computes exact sums, minima and maxima of the columns that have a residual column. See exact_integers.h.
class ExactBins {
 public:
  ExactBins(const Schema& schema, const Tracks& tracks);

  struct Overflow {
    size_t bin;
    int64_t column;
  };
  // As cpu::Bins::add(), but writes only integer and residual columns. Returns the first sum that overflows.
  std::vector<Overflow> add(const double* rows, std::span<const int64_t> ends, double* results);
  void clear() {
    for (Column& column : columns_) column.open = {};
  }

 private:
  // The open bin of one column. The exact result is value + residual. Both are NaN while the bin is empty.
  struct Bin {
    double value = NAN;
    double residual = NAN;
    bool is_whole = true;  // Whether all its cells are integers of up to 64 bits.

    void add(Method method, double cell, double cell_residual);
  };
  struct Column {
    int64_t index;
    int64_t residual_index;
    Method method;
    ColumnType type;
    Bin open = {};
  };

  int64_t width_;
  std::vector<Column> columns_;
};

}  // namespace sig
