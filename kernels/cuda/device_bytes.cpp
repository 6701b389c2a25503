#include "kernels/device_bytes.h"

#include <atomic>
#include <map>

#include "kernels/cuda/runtime.h"

namespace sig {
namespace {

struct Lists {
  std::atomic<bool> has_any = false;
  std::mutex mutex;
  std::map<int, FreeList> of_device;
};

// Never destroyed: an application may hold buffers until it exits.
Lists& lists() {
  static auto* const all = new Lists;
  return *all;
}

FreeList& list_of(int device) {
  const auto obtain = [](size_t size) {
    void* block = nullptr;
    cuda::check(cudaMalloc(&block, size), "allocate memory");
    return block;
  };
  // If cudaFree fails, the block only leaks.
  const auto release = [](void* block) { static_cast<void>(cudaFree(block)); };
  const std::lock_guard lock(lists().mutex);
  lists().has_any = true;
  return lists().of_device.try_emplace(device, obtain, release, 256 << 20).first->second;
}

}  // namespace

Bytes allocate_on_device(int device, size_t size) {
  cuda::check(cudaSetDevice(device), "start");
  return list_of(device).allocate(size);
}

std::optional<int> device_of(const Bytes& bytes) {
  if (bytes.size == 0 || !lists().has_any) return std::nullopt;
  const std::lock_guard lock(lists().mutex);
  for (const auto& [device, list] : lists().of_device) {
    if (list.holds(bytes.data)) return device;
  }
  return std::nullopt;
}

Bytes on_host(const Bytes& bytes) {
  const auto device = device_of(bytes);
  if (!device) return bytes;
  Bytes copy = cuda::allocate_pinned(*device, bytes.size);
  cuda::check(cudaMemcpy(copy.data, bytes.data, bytes.size, cudaMemcpyDeviceToHost), "copy memory");
  return copy;
}

}  // namespace sig
