#pragma once

#include <utility>

#include "kernels/base/bytes.h"
#include "kernels/base/threads.h"

namespace sig {

// A FIFO of contiguous bytes. Queued bytes are never overwritten, so jobs in flight can share them.
class ByteQueue {
 public:
  ByteQueue() = default;
  explicit ByteQueue(Bytes bytes) : used_(std::move(bytes)) {}

  // Appends `size` uninitialised bytes and returns their address.
  std::byte* extend(size_t size, const Allocate& allocate, cpu::Threads* threads = nullptr);
  void drop(size_t size) { used_ = used_.slice(size, used_.size - size); }
  [[nodiscard]] const Bytes& bytes() const { return used_; }

 private:
  Bytes used_;
  size_t room_ = 0;
};

}  // namespace sig
