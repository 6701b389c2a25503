#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "kernels/backend.h"
#include "kernels/cpu/regrid_area.h"
#include "kernels/cpu/regrid_curves.h"
#include "kernels/cpu/regrid_picks.h"
#include "kernels/cpu/regrid_schedule.h"

namespace sig::cpu {

// Runs regrid jobs, and caches the tables of the last plan. Each kernel flags the rows that it cannot handle
// for a slower, more general kernel.
class RegridRunner {
 public:
  // With `is_final`, the backend does not read the output again.
  template <class T>
  void run(Threads& threads, const RegridTask& task, const T* input, T* output, bool is_final,
           JobStats& job_stats);

 private:
  template <class T>
  void prepare(const std::shared_ptr<const RegridPlan>& plan);

  std::shared_ptr<const RegridPlan> plan_;
  std::variant<std::monostate, Picks<float>, Picks<double>, RegridSchedule, AreaWeights> fast_;
  std::optional<SortedGrid> sorted_;  // Made when a row first needs it.
  std::vector<uint8_t> flags_;        // The rows that are still to be done.
};

}  // namespace sig::cpu
