#include "kernels/device_bytes.h"

#include <map>

#include "kernels/cuda/convert.h"
#include "kernels/cuda/runtime.h"
#include "kernels/device_work.h"

namespace sig {
namespace {

struct Lists {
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
  return lists().of_device.try_emplace(device, obtain, release, 256 << 20).first->second;
}

}  // namespace

Bytes allocate_on_device(int device, size_t size) {
  cuda::check(cudaSetDevice(device), "start");
  Bytes bytes = list_of(device).allocate(size);
  bytes.device = device;
  return bytes;
}

Bytes on_host(const Bytes& bytes) {
  const auto device = device_of(bytes);
  if (!device) return bytes;
  Bytes copy;
  // An application's thread gets here when it maps a buffer.
  keeping_cuda_context([&] {
    copy = cuda::allocate_pinned(*device, bytes.size);
    cuda::check(cudaMemcpy(copy.data, bytes.data, bytes.size, cudaMemcpyDeviceToHost), "copy memory");
  });
  return copy;
}

uint64_t count_missing_on_device(Scalar scalar, const Bytes& values) {
  const Bytes counter = allocate_on_device(values.device, sizeof(uint64_t));
  const cuda::CudaStream queue;
  queue.clear(counter.data, counter.size);
  cuda::count_nans(queue, scalar, values.data, values.size / size_of(scalar), counter.as<uint64_t>().data());
  uint64_t count = 0;
  queue.copy(&count, counter.data, counter.size);
  queue.wait();
  return count;
}

}  // namespace sig
