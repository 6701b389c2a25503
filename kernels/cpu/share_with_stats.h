#pragma once

#include <mutex>

#include "kernels/base/threads.h"
#include "kernels/plan/job_stats.h"

namespace sig::cpu {

// Threads::share for body(first, end, own), where `own` is a JobStats that no other thread has.
template <class Body>
void share_with_stats(Threads& threads, int64_t items, size_t item_bytes, JobStats& job_stats,
                      const Body& body) {
  std::mutex mutex;
  threads.share(items, item_bytes, [&](int64_t first, int64_t end) {
    JobStats own;
    body(first, end, own);
    const std::lock_guard lock(mutex);
    job_stats.add(own);
  });
}

}  // namespace sig::cpu
