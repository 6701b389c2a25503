#pragma once

#include <mutex>

#include "kernels/base/threads.h"
#include "kernels/plan/tally.h"

namespace sig::cpu {

// Threads::share for body(first, end, own), where `own` is a tally that no other thread has.
template <class Body>
void share_tallied(Threads& threads, int64_t items, size_t item_bytes, Tally& tally, const Body& body) {
  std::mutex mutex;
  threads.share(items, item_bytes, [&](int64_t first, int64_t end) {
    Tally own;
    body(first, end, own);
    const std::lock_guard lock(mutex);
    tally.add(own);
  });
}

}  // namespace sig::cpu
