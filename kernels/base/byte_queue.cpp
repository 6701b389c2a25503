#include "kernels/base/byte_queue.h"

#include <algorithm>
#include <bit>

namespace sig {

std::byte* ByteQueue::extend(size_t size, const Allocate& allocate, cpu::Threads* threads) {
  if (size > room_) {
    const size_t needed = used_.size + size;
    const Bytes block = allocate(
        std::bit_ceil(std::max<size_t>(needed + needed / 4, std::min<size_t>(16 * needed, 16 << 10))));
    cpu::copy(threads, block.data, used_.data, used_.size);
    room_ = block.size - used_.size;
    used_ = block.slice(0, used_.size);
  }
  room_ -= size;
  used_.size += size;
  return used_.data + used_.size - size;
}

}  // namespace sig
