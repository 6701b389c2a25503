#pragma once

#include <vector>

#include "kernels/base/threads.h"
#include "kernels/plan/job_stats.h"
#include "kernels/plan/regrid_plan.h"

namespace sig::cpu {

// The method `area` for rows that share their knots and miss no cell: answer_over() as fixed weights.
class AreaWeights {
 public:
  static bool serve(const RegridPlan& plan);
  explicit AreaWeights(const RegridPlan& plan);

  // Sets the flags of the rows that it leaves undone.
  template <class T>
  void run(Threads& threads, const RowsView<T>& view, uint8_t* flags, JobStats& job_stats) const;

 private:
  // A cell is covered·y[knot], plus its weights times the differences of the following values from y[knot].
  struct Cell {
    int64_t knot;
    int64_t end_weight;
    double covered;  // NaN for a cell that is missing.
  };

  template <int kRows, class T>
  void run_rows(const RowsView<T>& view, int64_t first, uint8_t* flags) const;

  std::vector<Cell> cells_;
  std::vector<double> weights_;
  int64_t direction_;  // The index step to the next higher knot: 1 or −1.
  uint64_t outside_ = 0;
};

}  // namespace sig::cpu
