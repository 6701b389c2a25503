#pragma once

#include <string>

#include "kernels/base/rows.h"

namespace sig {

// Counts the rows affected by one kind of problem, and remembers the first for the warning.
struct Incidents {
  uint64_t count = 0;
  std::string first_place;
  uint64_t told = 0;

  void add(const Rows& rows, int64_t row) {
    if (count++ == 0) first_place = rows.describe(row);
  }

  // Whether to warn now: at the end, and at each tenfold count, since a live stream may never end.
  bool should_warn(bool is_end) {
    if (count == told || (!is_end && count < 10 * told)) return false;
    told = count;
    return true;
  }
};

}  // namespace sig
