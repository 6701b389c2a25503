#include "kernels/cuda/runtime.h"

#include "kernels/base/error.h"
#include "kernels/cuda/convert.h"
#include "kernels/out_of_device_memory.h"

namespace sig::cuda {
namespace {

FreeList& pinned_list() {
  const auto obtain = [](size_t size) {
    void* block = nullptr;
    check(cudaHostAlloc(&block, size, cudaHostAllocPortable), "pin host memory");
    return block;
  };
  // Never destroyed: an application may hold buffers until it exits. If freeing fails, the block only leaks.
  static auto* const list = new FreeList(
      obtain, [](void* block) { static_cast<void>(cudaFreeHost(block)); }, size_t{2} << 30);
  return *list;
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Else the next launch would report it again.
  const Message failure("the GPU failed to {}: {}", action, cudaGetErrorString(status));
  if (status != cudaErrorMemoryAllocation) throw Error("{}", failure);
  throw OutOfDeviceMemory("{}; lower `in-flight`, or use `backend=cpu`", failure);
}

Message why_unusable(int device) {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
    return Message("no NVIDIA driver is installed");
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && device >= count) {
    return Message("there is no `device={}`; this machine has {}, counted from 0", device, count);
  }
  if (status == cudaSuccess) status = cudaSetDevice(device);
  if (status == cudaSuccess) status = find_kernels();
  static_cast<void>(cudaGetLastError());
  return Message("{}", status == cudaSuccess ? "" : cudaGetErrorString(status));
}

std::string device_name(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "describe itself");
  return properties.name;
}

CudaStream::CudaStream() : stream_(nullptr, cudaStreamDestroy) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream);
}

CudaStream::CudaStream(void* borrowed)
    : stream_(static_cast<cudaStream_t>(borrowed), [](cudaStream_t) { return cudaSuccess; }) {}

void CudaStream::copy(void* to, const void* from, size_t size) const {
  if (size > 0) check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, get()), "copy memory");
}

void CudaStream::clear(void* memory, size_t size) const {
  check(cudaMemsetAsync(memory, 0, size, get()), "clear memory");
}

void CudaStream::wait() const { check(cudaStreamSynchronize(get()), "finish its work"); }

void DeviceMemory::grow(size_t size) {
  if (size <= size_) return;
  memory_.reset();
  size_ = 0;
  // cudaFree waits for the whole device, so spare room lets a slightly larger buffer fit without growing.
  const size_t roomy = size + size / 8;
  void* memory = nullptr;
  check(cudaMalloc(&memory, roomy), "allocate memory");
  memory_.reset(memory);
  size_ = roomy;
}

Bytes allocate_pinned(int device, size_t size) {
  check(cudaSetDevice(device), "start");
  return pinned_list().allocate(size);
}

bool is_pinned(const void* address) { return pinned_list().holds(address); }

}  // namespace sig::cuda
