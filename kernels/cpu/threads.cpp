#include "kernels/cpu/threads.h"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cstring>

namespace sig::cpu {
namespace {

// Less work than this takes about as long as waking a thread.
constexpr size_t kLeastBytes = 128 << 10;

}  // namespace

struct Threads::Arena : tbb::task_arena {
  using task_arena::task_arena;
};

Threads::Threads(int most) : count_(tbb::info::default_concurrency()) {
  if (most > 0) count_ = std::min(count_, most);
  arena_ = std::make_unique<Arena>(count_);
}

Threads::~Threads() = default;

void Threads::share(int64_t items, size_t item_bytes, const std::function<void(int64_t, int64_t)>& body) {
  const auto grain =
      static_cast<int64_t>(std::max<size_t>(2 * kLeastBytes / std::max<size_t>(item_bytes, 1), 1));
  if (count_ == 1 || items <= grain) {
    body(0, items);
    return;
  }
  arena_->execute([&] {
    tbb::parallel_for(tbb::blocked_range<int64_t>(0, items, grain),
                      [&](const tbb::blocked_range<int64_t>& range) { body(range.begin(), range.end()); });
  });
}

void Threads::copy(std::byte* to, const std::byte* from, size_t size) {
  if (size == 0) return;
  share(static_cast<int64_t>(size), 1,
        [&](int64_t first, int64_t end) { std::memcpy(to + first, from + first, end - first); });
}

void share(Threads* threads, int64_t items, size_t item_bytes,
           const std::function<void(int64_t, int64_t)>& body) {
  threads != nullptr ? threads->share(items, item_bytes, body) : body(0, items);
}

void copy(Threads* threads, std::byte* to, const std::byte* from, size_t size) {
  if (threads != nullptr) return threads->copy(to, from, size);
  std::copy_n(from, size, to);
}

}  // namespace sig::cpu
