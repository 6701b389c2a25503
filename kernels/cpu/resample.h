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
  // Whether the fast path works out the tracks with this method. Where all have the same, it takes more.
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

// Both paths of resample.
template <class T>
void resample(Threads& threads, const SplitWindow<T>& window, JobStats& job_stats);

// The general path: works out the tracks that are not fast, and in the others the cells that are not finite.
// `flags` marks the lanes that have such cells.
template <class T>
void resample_curves(Threads& threads, const SplitWindow<T>& window, const uint8_t* flags,
                     JobStats& job_stats);

// The same for less, where all tracks are `linear`, `previous` or `nearest`.
template <class T>
void resample_holes(Threads& threads, const SplitWindow<T>& window, JobStats& job_stats);

}  // namespace sig::cpu
