#include "formats/parquet/program/block_pool.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace program {

arrow::Status BlockPool::Allocate(int64_t size, int64_t alignment, uint8_t** out) {
  constexpr int64_t kPage = 4096;
  if (size >= kPage && alignment <= kPage) {
    const size_t capacity = std::bit_ceil(static_cast<size_t>(size));
    const std::lock_guard lock(mutex_);
    std::vector<uint8_t*>& idle = idle_[capacity];
    if (idle.empty() && capacity <= unused_.size()) {
      capacities_[idle.emplace_back(reinterpret_cast<uint8_t*>(unused_.data()))] = capacity;
      unused_ = unused_.subspan(capacity);
    }
    if (!idle.empty()) {
      *out = idle.back();
      idle.pop_back();
      return arrow::Status::OK();
    }
  }
  return arrow::system_memory_pool()->Allocate(size, alignment, out);
}

size_t BlockPool::capacity_of(uint8_t* block) {
  const std::lock_guard lock(mutex_);
  const auto found = capacities_.find(block);
  return found != capacities_.end() ? found->second : 0;
}

arrow::Status BlockPool::Reallocate(int64_t old_size, int64_t new_size, int64_t alignment, uint8_t** block) {
  if (new_size > 0 && static_cast<size_t>(new_size) <= capacity_of(*block)) return arrow::Status::OK();
  uint8_t* moved = nullptr;
  ARROW_RETURN_NOT_OK(Allocate(new_size, alignment, &moved));
  std::memcpy(moved, *block, std::min(old_size, new_size));
  Free(std::exchange(*block, moved), old_size, alignment);
  return arrow::Status::OK();
}

void BlockPool::Free(uint8_t* block, int64_t size, int64_t alignment) {
  const size_t capacity = capacity_of(block);
  if (capacity == 0) return arrow::system_memory_pool()->Free(block, size, alignment);
  const std::lock_guard lock(mutex_);
  idle_[capacity].push_back(block);
}

}  // namespace program
