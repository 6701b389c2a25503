#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <vector>

#include "kernels/base/bytes.h"

// Owners of the CUDA runtime's handles.
namespace sig {
class Message;  // Not included, since nvcc cannot compile fmt.
}

namespace sig::cuda {

// Throws Error: "the GPU failed to `action`: reason".
void check(cudaError_t status, const char* action);

// Returns why `device` cannot run this build's kernels, or an empty message. This initialises the device.
Message why_unusable(int device);
std::string device_name(int device);

// A CUDA stream. copy() and clear() are asynchronous.
class CudaStream {
 public:
  CudaStream();
  // Uses the caller's stream, and does not destroy it.
  explicit CudaStream(void* borrowed);

  [[nodiscard]] cudaStream_t get() const { return stream_.get(); }
  void copy(void* to, const void* from, size_t size) const;
  void clear(void* memory, size_t size) const;
  void wait() const;

 private:
  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream_;
};

// Device memory that grows as needed. Growing loses its content.
class DeviceMemory {
 public:
  template <class T>
  T* reserve(size_t count) {
    grow(count * sizeof(T));
    return get<T>();
  }

  // The copy is complete when `queue` has been waited for.
  template <class T>
  void assign(const std::vector<T>& values, const CudaStream& queue) {
    queue.copy(reserve<T>(values.size()), values.data(), values.size() * sizeof(T));
  }

  // Null until something has been reserved.
  template <class T>
  [[nodiscard]] T* get() const {
    return static_cast<T*>(memory_.get());
  }
  [[nodiscard]] size_t size() const { return size_; }

 private:
  void grow(size_t size);

  std::unique_ptr<void, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
  size_t size_ = 0;
};

// Host memory that every GPU copies at the speed of the bus, and that kernels can write.
Bytes allocate_pinned(int device, size_t size);
bool is_pinned(const void* address);

}  // namespace sig::cuda
