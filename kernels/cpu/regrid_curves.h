#pragma once

#include <vector>

#include "kernels/base/threads.h"
#include "kernels/plan/job_stats.h"
#include "kernels/plan/regrid_plan.h"

namespace sig::cpu {

// The grid's points in rising order, with the output column of each. Empty if the grid already rises.
struct SortedGrid {
  explicit SortedGrid(const RegridPlan& plan);

  std::vector<int32_t> columns;
  std::vector<double> points;
};

// A vectorised general path, in passes over a whole row. Computes the flagged rows and clears their flags. A
// row stays flagged if it has few knots, knots out of order, or a result that is not finite.
void regrid_curves(Threads& threads, const SortedGrid& sorted, const RowsView<float>& view, uint8_t* flags,
                   JobStats& job_stats);
void regrid_curves(Threads& threads, const SortedGrid& sorted, const RowsView<double>& view, uint8_t* flags,
                   JobStats& job_stats);

}  // namespace sig::cpu
