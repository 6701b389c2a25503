#pragma once

#include <cstdint>

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"
#include "kernels/plan/job_stats.h"

namespace sig::cuda {

constexpr int kWarp = 32;
constexpr int kBlock = 256;

__host__ __device__ constexpr int64_t divide_up(int64_t count, int64_t size) {
  return (count + size - 1) / size;
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), int64_t blocks, dim3 threads, size_t shared_bytes,
            const CudaStream& queue, Arguments... arguments) {
  kernel<<<static_cast<unsigned>(blocks), threads, shared_bytes, queue.get()>>>(arguments...);
  check(cudaGetLastError(), "start a kernel");
}

// Runs a kernel whose threads each take the item `item_index()`, if that is below `count`.
template <class... Parameters, class... Arguments>
void launch_items(void (*kernel)(Parameters...), int64_t count, const CudaStream& queue,
                  Arguments... arguments) {
  launch(kernel, divide_up(count, kBlock), kBlock, 0, queue, arguments...);
}

// Returns how many blocks of a kernel the current device can run at once.
template <class Kernel>
int resident_blocks(Kernel kernel, int threads, size_t shared_bytes) {
  int device = 0;
  int multiprocessors = 0;
  int each = 0;
  check(cudaGetDevice(&device), "describe itself");
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device), "describe itself");
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, shared_bytes),
        "describe itself");
  return each * multiprocessors;
}

__device__ inline int64_t item_index() { return int64_t{blockIdx.x} * kBlock + threadIdx.x; }

// The type that atomic functions take for 64 bits.
__device__ inline unsigned long long* word(uint64_t& value) {
  return reinterpret_cast<unsigned long long*>(&value);
}

// Sets `flags.any`. Each write to the host crosses the bus, so it is skipped if the flag is already set.
__device__ inline void raise_any(const Flags& flags) {
  if (*static_cast<volatile int*>(flags.seen) == 0) *flags.seen = *flags.any = 1;
}

__device__ inline void raise(const Flags& flags, int64_t index) {
  if (flags.raised[index] != 0) return;
  flags.raised[index] = 1;
  raise_any(flags);
}

// Records the longest bridged step. The plain read first spares most threads the atomic.
__device__ inline void raise_bridge(JobStats& job_stats, Bridge bridge) {
  if (bridge.word > *static_cast<volatile uint64_t*>(&job_stats.bridge.word))
    atomicMax(word(job_stats.bridge.word), bridge.word);
}

}  // namespace sig::cuda
