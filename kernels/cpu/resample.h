#pragma once

#include <cstdint>

#include "kernels/base/threads.h"
#include "kernels/plan/columns_view.h"
#include "kernels/plan/job_stats.h"

namespace sig::cpu {

// A window whose first `kept` rows are at view.input, and the rest at `fresh`.
template <class T>
struct SplitWindow {
  ColumnsView<T> view;
  int64_t kept;
  const T* fresh;

  [[nodiscard]] const T* row(int64_t i) const {
    return (i < kept ? view.input : fresh) + (i < kept ? i : i - kept) * view.channels();
  }
  // Whether the fast path computes tracks of this method. It supports more methods if all tracks use one.
  [[nodiscard]] bool is_fast(Method method) const {
    return view.rules.tracks.list == nullptr ? traits_of(method).has(MethodTraits::kCpuKernel)
                                             : view.is_fast(method);
  }
};

// What one thread works out at a time.
struct Share {
  int64_t first_channel;
  int64_t end_channel;
  int64_t first_query;
  int64_t end_query;
};

// Runs a resample job: the fast path, then the general path for whatever is left.
template <class T>
void resample(Threads& threads, const SplitWindow<T>& window, JobStats& job_stats);

// The general path. Computes the tracks that have no fast path, and the results of other tracks that are not
// finite. `flags` marks the channels that have such results.
template <class T>
void resample_curves(Threads& threads, const SplitWindow<T>& window, const uint8_t* flags,
                     JobStats& job_stats);

// A cheaper resample_curves(), for jobs whose tracks all use one of `linear`, `previous` and `nearest`.
template <class T>
void resample_holes(Threads& threads, const SplitWindow<T>& window, JobStats& job_stats);

}  // namespace sig::cpu
