#pragma once

#include <arrow/memory_pool.h>

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace program {

// Gives Arrow blocks of one region of memory, and reuses them on any thread. When the region is used up, it
// gives ordinary memory.
class BlockPool final : public arrow::MemoryPool {
 public:
  explicit BlockPool(std::span<std::byte> memory) : unused_(memory) {}

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override;
  arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment, uint8_t** block) override;
  void Free(uint8_t* block, int64_t size, int64_t alignment) override;

  [[nodiscard]] int64_t bytes_allocated() const override { return 0; }
  [[nodiscard]] int64_t total_bytes_allocated() const override { return 0; }
  [[nodiscard]] int64_t num_allocations() const override { return 0; }
  [[nodiscard]] std::string backend_name() const override { return "blocks"; }

 private:
  // Returns 0 for ordinary memory.
  size_t capacity_of(uint8_t* block);

  std::mutex mutex_;
  std::span<std::byte> unused_;
  std::unordered_map<uint8_t*, size_t> capacities_;  // Powers of two.
  std::map<size_t, std::vector<uint8_t*>> idle_;     // The newest is last, and may still be in the cache.
};

}  // namespace program
