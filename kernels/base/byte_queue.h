#pragma once

#include <utility>

#include "kernels/base/bytes.h"
#include "kernels/base/threads.h"

namespace sig {

// Bytes that come at the back and go at the front. What is in it never changes, so jobs in flight can share
// it.
class ByteQueue {
 public:
  ByteQueue() = default;
  explicit ByteQueue(Bytes bytes) : used_(std::move(bytes)) {}

  std::byte* extend(size_t size, const Allocate& allocate, cpu::Threads* threads = nullptr);
  void drop(size_t size) { used_ = used_.slice(size, used_.size - size); }
  [[nodiscard]] const Bytes& bytes() const { return used_; }

 private:
  Bytes used_;
  size_t room_ = 0;
};

}  // namespace sig
