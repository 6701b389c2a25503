#include "kernels/series/spool.h"

#include <algorithm>
#include <utility>

namespace sig {
namespace {

constexpr size_t kMostSpoolBytes = 16 << 20;

}  // namespace

void Spool::write(size_t queue, const void* data, size_t size) {
  queues_[queue].tail.append(static_cast<const char*>(data), size);
  queues_[queue].size += size;
  in_tails_ += size;
  if (in_tails_ > kMostSpoolBytes) spill();
}

void Spool::spill() {
  for (Queue& queue : queues_) {
    const size_t size = queue.tail.size();
    if (size == 0) continue;
    queue.extents.push_back({file_.size(), size});
    file_.append(queue.tail.data(), size);
    std::string().swap(queue.tail);
  }
  in_tails_ = 0;
}

void Spool::refill(Queue& queue) {
  queue.used = 0;
  if (queue.next == queue.extents.size()) {
    in_tails_ -= queue.tail.size();
    queue.head = std::exchange(queue.tail, {});
    return;
  }
  Extent& extent = queue.extents[queue.next];
  queue.head.resize(
      std::min(extent.size, std::clamp<size_t>(kMostSpoolBytes / queues_.size(), 256, 64 << 10)));
  file_.read(extent.offset, queue.head.data(), queue.head.size());
  extent.offset += std::ssize(queue.head);
  extent.size -= queue.head.size();
  if (extent.size == 0) ++queue.next;
}

void Spool::read(size_t queue, void* data, size_t size) {
  Queue& from = queues_[queue];
  from.size -= size;
  for (auto* to = static_cast<char*>(data); size > 0;) {
    if (from.used == from.head.size()) refill(from);
    const size_t count = from.head.copy(to, size, from.used);
    from.used += count;
    to += count;
    size -= count;
  }
  if (from.size > 0) return;
  std::string().swap(from.head);
  from.used = 0;
}

}  // namespace sig
