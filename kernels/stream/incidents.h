#pragma once

#include <string>

#include "kernels/base/rows.h"

namespace sig {

// Counts rows that had something done to them, for one warning that gives the first.
struct Incidents {
  uint64_t count = 0;
  std::string first_place;

  void add(const Rows& rows, int64_t row) {
    if (count++ == 0) first_place = rows.describe(row);
  }
};

}  // namespace sig
