#include "kernels/device_work.h"

#include <dlfcn.h>

#include <atomic>

#include "kernels/base/error.h"
#include "kernels/cuda/runtime.h"

namespace sig {

// Restoring the device with cudaSetDevice() would create a context on GPU 0 for a thread that had none, so
// this asks the driver.
void keeping_cuda_context(const std::function<void()>& body) {
  struct Driver {
    int (*get)(void**);
    int (*set)(void*);
  };
  static const Driver kDriver = [] {
    void* library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (library == nullptr) return Driver{};
    return Driver{reinterpret_cast<int (*)(void**)>(dlsym(library, "cuCtxGetCurrent")),
                  reinterpret_cast<int (*)(void*)>(dlsym(library, "cuCtxSetCurrent"))};
  }();
  if (kDriver.get == nullptr) return body();
  void* context = nullptr;
  kDriver.get(&context);  // Fails, and leaves null, before CUDA's first use.
  const std::unique_ptr<void*, void (*)(void**)> restorer(&context, [](void** old) { kDriver.set(*old); });
  body();
}

void use_device(int device) {
  static std::atomic<uint64_t> usable = 0;  // A bit for each of the first 64 devices.
  const uint64_t bit = device < 64 ? uint64_t{1} << device : 0;
  if ((usable & bit) == 0) {
    if (const Message reason = cuda::why_unusable(device); !reason.empty())
      throw Error("the array is on GPU {}, which cannot be used: {}", device, reason);
    usable |= bit;
  }
  cuda::check(cudaSetDevice(device), "start");
}

void check_on_device(const void* address, int device) {
  cudaPointerAttributes attributes{};
  cuda::check(cudaPointerGetAttributes(&attributes, address), "describe its memory");
  if (attributes.type != cudaMemoryTypeManaged &&
      (attributes.type != cudaMemoryTypeDevice || attributes.device != device))
    throw Error("an array is said to be on GPU {}, but its memory is not", device);
}

Bytes allocate_for_others(int device, size_t size) {
  void* block = nullptr;
  cuda::check(cudaMalloc(&block, size), "allocate memory");
  const auto release = [](void* own) { keeping_cuda_context([own] { static_cast<void>(cudaFree(own)); }); };
  return {std::shared_ptr<void>(block, release), static_cast<std::byte*>(block), size, device};
}

void queue_copy(void* cuda_stream, void* to, const void* from, size_t size) {
  cuda::CudaStream(cuda_stream).copy(to, from, size);
}

void wait_for_stream(void* cuda_stream) { cuda::CudaStream(cuda_stream).wait(); }

std::function<void()> mark_stream(void* cuda_stream) {
  int device = 0;
  cuda::check(cudaGetDevice(&device), "describe itself");
  // On a thread with no context, the runtime would make one on GPU 0.
  const auto on_its_device = [device](cudaError_t (*function)(cudaEvent_t), cudaEvent_t of) {
    keeping_cuda_context([&] {
      if (cudaSetDevice(device) == cudaSuccess) static_cast<void>(function(of));
    });
  };
  cudaEvent_t made = nullptr;
  cuda::check(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), "create an event");
  const std::shared_ptr<CUevent_st> event(made, std::bind_front(on_its_device, cudaEventDestroy));
  cuda::check(cudaEventRecord(made, static_cast<cudaStream_t>(cuda_stream)), "record an event");
  return [event, on_its_device] { on_its_device(cudaEventSynchronize, event.get()); };
}

void let_stream_finish(void* cuda_stream) noexcept {
  static_cast<void>(cudaStreamSynchronize(static_cast<cudaStream_t>(cuda_stream)));
}

}  // namespace sig
