#include "kernels/run/job_queue.h"

namespace sig {

void JobQueue::throw_if_halted() const {
  if (raise_) raise_();
}

void JobQueue::wait_until_below(const size_t& count, size_t most) {
  while (!start_worker_ && count >= most) deliver_oldest();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return raise_ || count < most; });
  throw_if_halted();
}

void JobQueue::wait_for_room(size_t most) { wait_until_below(unfinished_, most); }

void JobQueue::drain() { wait_until_below(undelivered_, 1); }

void JobQueue::add(std::unique_ptr<Work> work, Deliver deliver) {
  const std::lock_guard lock(mutex_);
  throw_if_halted();
  if (start_worker_ && !has_worker_) {
    start_worker_();
    has_worker_ = true;
  }
  entries_.push_back({std::move(work), std::move(deliver)});
  ++unfinished_;
  ++undelivered_;
  changed_.notify_all();
}

void JobQueue::deliver_oldest() {
  const auto count_down = [this](size_t& count) {
    const std::lock_guard lock(mutex_);
    --count;
    changed_.notify_all();
  };
  Entry entry;
  {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return raise_ || !entries_.empty(); });
    throw_if_halted();
    entry = std::move(entries_.front());
    entries_.pop_front();
  }
  const JobStats job_stats = entry.work ? entry.work->wait() : JobStats{};
  entry.work.reset();
  count_down(unfinished_);
  entry.deliver(job_stats);
  count_down(undelivered_);
}

bool JobQueue::is_idle() {
  const std::lock_guard lock(mutex_);
  return undelivered_ == 0;
}

void JobQueue::halt(std::function<void()> raise) {
  const std::lock_guard lock(mutex_);
  raise_ = std::move(raise);
  changed_.notify_all();
}

void JobQueue::clear() {
  const std::lock_guard lock(mutex_);
  entries_.clear();
  unfinished_ = undelivered_ = 0;
  has_worker_ = false;
}

}  // namespace sig
