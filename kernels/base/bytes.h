#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>

namespace sig {

// In place of a GPU's number, for memory that the CPU can read.
constexpr int kHost = -1;

// A view of memory that keeps its block alive. Only the code that allocated a block writes to it.
struct Bytes {
  std::shared_ptr<const void> owner;
  std::byte* data = nullptr;
  size_t size = 0;
  int device = kHost;  // Else the GPU that holds the memory. See device_bytes.h.

  [[nodiscard]] Bytes slice(size_t first, size_t count) const { return {owner, data + first, count, device}; }

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(data), size / sizeof(T)};
  }
};

using Allocate = std::function<Bytes(size_t)>;

// Uninitialised ordinary memory, aligned to 64 bytes.
Bytes allocate_bytes(size_t size);

// A pool of memory blocks. Faulting in fresh pages costs more than most kernels, and pinning them far more.
// The pool must outlive its blocks.
class FreeList {
 public:
  FreeList(void* (*obtain)(size_t), void (*release)(void*), size_t most_idle_bytes)
      : obtain_(obtain), release_(release), most_idle_bytes_(most_idle_bytes) {}

  Bytes allocate(size_t size);

  // Whether `address` lies in one of this list's blocks.
  [[nodiscard]] bool holds(const void* address) const;

 private:
  void give_back(std::byte* block, size_t size);

  void* (*obtain_)(size_t);
  void (*release_)(void*);
  size_t most_idle_bytes_;
  mutable std::mutex mutex_;
  std::map<const std::byte*, size_t> blocks_;
  std::multimap<size_t, std::byte*> idle_;
  size_t idle_bytes_ = 0;
};

}  // namespace sig
