#include "kernels/base/bytes.h"

#include <algorithm>
#include <bit>
#include <new>
#include <vector>

#include "kernels/base/pages.h"

namespace sig {
namespace {

constexpr std::align_val_t kAlignment{64};

// Eight sizes for each power of two, so that buffers of nearly equal size share blocks.
size_t block_size(size_t size) {
  const size_t grain = std::max<size_t>(std::bit_floor(size) / 8, 256);
  return std::max<size_t>((size + grain - 1) / grain, 1) * grain;
}

}  // namespace

Bytes allocate_bytes(size_t size) {
#ifdef __SANITIZE_ADDRESS__
  // Padding and reuse would hide an overrun, or a late use, from the sanitizer.
  auto* exact = static_cast<std::byte*>(obtain_pages(size));
  return {std::shared_ptr<std::byte>(exact, release_pages), exact, size};
#endif
  // Threads allocate small scratch blocks and would contend for the pool's lock. malloc caches such blocks
  // for each thread, but aligned allocations bypass that cache.
  if (size <= 64 << 10) {
    size_t room = size + static_cast<size_t>(kAlignment);
    auto block = std::make_shared_for_overwrite<std::byte[]>(room);
    void* first = block.get();
    std::align(static_cast<size_t>(kAlignment), size, first, room);
    return {std::move(block), static_cast<std::byte*>(first), size};
  }
  // Never destroyed: an application may hold buffers until it exits.
  static auto* const small = new FreeList(obtain_pages, release_pages, 32 << 20);
  // A second pool, since very wide rows would otherwise spend half their time on page faults.
  static auto* const large = new FreeList(obtain_pages, release_pages, 128 << 20);
  return (size > 16 << 20 ? large : small)->allocate(size);
}

Bytes FreeList::allocate(size_t size) {
  size_t capacity = block_size(size);
  std::byte* block = nullptr;
  {
    const std::lock_guard lock(mutex_);
    // A larger block will do, so that buffers of varying size do not leave a block of every size idle.
    if (const auto least = idle_.lower_bound(capacity);
        least != idle_.end() && least->first / 4 <= capacity) {
      capacity = least->first;
      // The block given back last is the likeliest to be in the cache.
      block = idle_.extract(std::prev(idle_.upper_bound(capacity))).mapped();
      idle_bytes_ -= capacity;
    }
  }
  if (block == nullptr) {
    block = static_cast<std::byte*>(obtain_(capacity));
    const std::lock_guard lock(mutex_);
    blocks_[block] = capacity;
  }
  return {std::shared_ptr<std::byte>(block, [this, capacity](std::byte* b) { give_back(b, capacity); }),
          block, size};
}

bool FreeList::holds(const void* address) const {
  const auto* byte = static_cast<const std::byte*>(address);
  const std::lock_guard lock(mutex_);
  const auto after = blocks_.upper_bound(byte);
  return after != blocks_.begin() && std::less<>()(byte, std::prev(after)->first + std::prev(after)->second);
}

void FreeList::give_back(std::byte* block, size_t size) {
  std::vector<std::byte*> surplus;
  {
    const std::lock_guard lock(mutex_);
    // Evicts idle blocks, largest first, to keep this one: its size is the one in use now.
    while (!idle_.empty() && idle_bytes_ + size > most_idle_bytes_) {
      const auto largest = idle_.extract(std::prev(idle_.end()));
      idle_bytes_ -= largest.key();
      surplus.push_back(largest.mapped());
    }
    if (size > most_idle_bytes_) {
      surplus.push_back(block);
    } else {
      idle_.emplace(size, block);
      idle_bytes_ += size;
    }
    for (const std::byte* gone : surplus) blocks_.erase(gone);
  }
  for (std::byte* gone : surplus) release_(gone);
}

}  // namespace sig
