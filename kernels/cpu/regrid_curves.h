#pragma once

#include <vector>

#include "kernels/base/threads.h"
#include "kernels/plan/job_stats.h"
#include "kernels/plan/regrid_plan.h"

namespace sig::cpu {

// A grid that does not rise, put in order. Both are empty for one that does.
struct SortedGrid {
  explicit SortedGrid(const RegridPlan& plan);

  std::vector<int32_t> columns;
  std::vector<double> points;
};

// The general path for ordinary rows, in passes over a whole row. It works out the rows that are flagged, and
// clears their flags, but for those with few knots, knots out of order, or a result that is not finite.
void regrid_curves(Threads& threads, const SortedGrid& sorted, const RowsView<float>& view, uint8_t* flags,
                   JobStats& job_stats);
void regrid_curves(Threads& threads, const SortedGrid& sorted, const RowsView<double>& view, uint8_t* flags,
                   JobStats& job_stats);

}  // namespace sig::cpu
