#pragma once

#include <string>

#include "kernels/base/rows.h"

namespace sig {

// Counts rows that had something done to them, for a warning that gives the first.
struct Incidents {
  uint64_t count = 0;
  std::string first_place;
  uint64_t told = 0;

  void add(const Rows& rows, int64_t row) {
    if (count++ == 0) first_place = rows.describe(row);
  }

  // Whether to warn now. A live stream may never end, so it hears of the first and of each tenfold count.
  bool tell(bool is_end) {
    if (count == told || (!is_end && count < 10 * told)) return false;
    told = count;
    return true;
  }
};

}  // namespace sig
