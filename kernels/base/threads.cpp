#include "kernels/base/threads.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

namespace sig::cpu {
namespace {

// Less work than this takes about as long as waking a thread.
constexpr size_t kLeastBytes = 128 << 10;
// After a job the threads spin for a while, and then join the next within 5 us.
constexpr size_t kLeastBytesAwake = 16 << 10;
constexpr std::chrono::microseconds kAwake{60};

using Clock = std::chrono::steady_clock;

}  // namespace

struct Threads::Arena : tbb::task_arena {
  using task_arena::task_arena;

  // TBB does not free all of an arena that its workers have entered, so idle ones are kept, by their size.
  struct Idle {
    std::mutex mutex;
    std::multimap<int, std::unique_ptr<Arena>> arenas;
  };
  static Idle& idle() {
    static auto* const all = new Idle;  // Never destroyed: a pool may end after main().
    return *all;
  }

  std::atomic<Clock::time_point> awake_until;
};

Threads::Threads(int most) : count_(tbb::info::default_concurrency()) {
  if (most > 0) count_ = std::min(count_, most);
  const std::lock_guard lock(Arena::idle().mutex);
  auto kept = Arena::idle().arenas.extract(count_);
  arena_ = kept ? std::move(kept.mapped()) : std::make_unique<Arena>(count_);
}

Threads::~Threads() {
  const std::lock_guard lock(Arena::idle().mutex);
  Arena::idle().arenas.emplace(count_, std::move(arena_));
}

void Threads::share(int64_t items, size_t item_bytes, const std::function<void(int64_t, int64_t)>& body) {
  const auto grain_for = [&](size_t bytes) {
    return static_cast<int64_t>(std::max<size_t>(2 * bytes / std::max<size_t>(item_bytes, 1), 1));
  };
  const bool is_large = items > grain_for(kLeastBytes);
  const bool is_awake = items > grain_for(kLeastBytesAwake) && Clock::now() < arena_->awake_until.load();
  if (count_ == 1 || !(is_large || is_awake)) {
    body(0, items);
    return;
  }
  const int64_t grain = grain_for(is_awake ? kLeastBytesAwake : kLeastBytes);
  // A thread first works through a stretch of its own, whose memory it may still hold from the last job, and
  // then helps the others. TBB's own stealing scatters the items, which takes a fifth longer on 16 cores.
  struct alignas(64) Stretch {
    std::atomic<int64_t> next;
    int64_t end;
  };
  const auto parts = static_cast<int>(std::min<int64_t>({count_, items, 2 * items / grain}));
  const int64_t least_step = std::min(grain_for(kLeastBytes) / 8, grain / 2);
  std::vector<Stretch> stretches(parts);
  for (int i = 0; i < parts; ++i) {
    stretches[i].next = items * i / parts;
    stretches[i].end = items * (i + 1) / parts;
  }
  const auto work = [&](int /*task*/) {
    const int own = tbb::this_task_arena::current_thread_index();
    for (int i = 0; i < parts; ++i) {
      Stretch& stretch = stretches[(own + i) % parts];
      for (int64_t left = 0; (left = stretch.end - stretch.next.load(std::memory_order_relaxed)) > 0;) {
        // The steps shrink, so that all threads finish together.
        const int64_t step = std::max<int64_t>({least_step, left / 4, 1});
        const int64_t first = stretch.next.fetch_add(step, std::memory_order_relaxed);
        if (first < stretch.end) body(first, std::min(first + step, stretch.end));
      }
    }
  };
  arena_->execute([&] { tbb::parallel_for(0, parts, work, tbb::static_partitioner()); });
  // Only large jobs extend the spinning, so that a series of small jobs lets the threads sleep.
  if (is_large) arena_->awake_until = Clock::now() + kAwake;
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
