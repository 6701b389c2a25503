#pragma once

#include <algorithm>

#include "kernels/points/search_plan.h"
#include "kernels/run/row_cost.h"

namespace sig {

struct MatchOptions {
  int k = 1;
  int64_t checks = 0;
  double ratio = 0;  // The threshold of the ratio test; 0 disables the test.
  int threads = 1;   // Threads that build the index; 0 is one for each core.

  // How many neighbours a search must find. The ratio test needs the second nearest.
  [[nodiscard]] int searched() const { return std::max(k, ratio > 0 ? 2 : 1); }
};

// The cost of one query of the type `scalar`.
RowCost search_cost(const SearchPlan& plan, Scalar scalar);

}  // namespace sig
