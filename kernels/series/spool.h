#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/base/temporary_file.h"

namespace sig {

// Many first-in, first-out queues of bytes. Together they keep about 16 MiB in memory, and the rest in a
// temporary file.
class Spool {
 public:
  void add_queue() { queues_.emplace_back(); }
  [[nodiscard]] bool is_empty(size_t queue) const { return queues_[queue].size == 0; }

  void write(size_t queue, const void* data, size_t size);
  // The queue must hold `size` bytes.
  void read(size_t queue, void* data, size_t size);

 private:
  struct Extent {
    int64_t offset;
    size_t size;
  };
  // Its bytes are, from the oldest on: `head` after `used`, the extents from `next` on, and `tail`.
  struct Queue {
    std::string head;
    size_t used = 0;
    std::vector<Extent> extents;
    size_t next = 0;
    std::string tail;
    size_t size = 0;
  };

  void spill();
  void refill(Queue& queue);

  std::vector<Queue> queues_;
  size_t in_tails_ = 0;
  TemporaryFile file_{"the groups' results"};
};

}  // namespace sig
