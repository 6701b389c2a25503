#include "kernels/cpu/regrid.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "kernels/cpu/curves.h"
#include "kernels/cpu/regrid_spline.h"

namespace sig::cpu {
namespace {

// Whether a job's first results have left the cache by the time that the next element reads them. Other work
// has its share of the cache too.
bool overflows_cache(size_t bytes) {
  static const auto cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
  return bytes > std::max<size_t>(cache > 0 ? cache / 2 : 0, 12 << 20);
}

}  // namespace

template <class T>
void RegridRunner::prepare(const std::shared_ptr<const RegridPlan>& plan) {
  plan_.reset();
  sorted_.reset();
  fast_ = {};
  if (Picks<T>::serve(*plan)) {
    fast_.emplace<Picks<T>>(*plan);
  } else if (plan->has_weights()) {
    fast_ = schedule_regrid<T>(plan);
  } else if (AreaWeights::serve(*plan)) {
    fast_.emplace<AreaWeights>(*plan);
  }
  plan_ = plan;
}

template <class T>
void RegridRunner::run(Threads& threads, const RegridTask& task, const T* input, T* output, bool is_final,
                       JobStats& job_stats) {
  if (plan_ != task.plan) prepare<T>(task.plan);
  const auto view_with = [&]<class Knot>(Knot) {
    return task.with_tables(
        plan_->view<Knot>(input, output, task.rows, plan_->knots().data(), plan_->queries().data()),
        [&](size_t table) { return task.tables.at(table).bytes.data; });
  };
  if constexpr (std::is_same_v<T, double>) {
    if (task.has_integer_knots()) return run_curves(threads, view_with(LongKnot{}), nullptr, job_stats);
  }
  RowsView<T> view = view_with(0.0);
  view.has_fast_path = true;  // So that only the flags decide which rows the general path takes.
  flags_.assign(task.rows, std::holds_alternative<std::monostate>(fast_) ? 1 : 0);
  if (const auto* picks = std::get_if<Picks<T>>(&fast_)) {
    const size_t bytes = task.rows * (view.knots + view.queries) * view.most_parts() * sizeof(T);
    regrid(threads, *picks, view, is_final && overflows_cache(bytes), flags_.data());
  } else if (const auto* schedule = std::get_if<RegridSchedule>(&fast_)) {
    regrid(threads, *schedule, view, flags_.data());
  } else if (const auto* area = std::get_if<AreaWeights>(&fast_)) {
    area->run(threads, view, flags_.data(), job_stats);
  }

  const auto is_done = [this] { return std::memchr(flags_.data(), 1, flags_.size()) == nullptr; };
  if (task.rows == 0 || is_done()) return;
  if (const Method method = plan_->rule().method;
      traits_of(method).has(MethodTraits::kCpuKernel) || (method == Method::area && !view.has_own_grid)) {
    if (!sorted_) sorted_.emplace(*plan_);
    regrid_curves(threads, *sorted_, view, flags_.data(), job_stats);
  }
  if (!is_done()) run_curves(threads, view, flags_.data(), job_stats);
}

template void RegridRunner::run(Threads&, const RegridTask&, const float*, float*, bool, JobStats&);
template void RegridRunner::run(Threads&, const RegridTask&, const double*, double*, bool, JobStats&);

}  // namespace sig::cpu
