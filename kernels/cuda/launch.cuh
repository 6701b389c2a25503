#pragma once

#include <cstdint>

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"

namespace sig::cuda {

constexpr int kBlock = 256;

__host__ __device__ constexpr int64_t divide_up(int64_t count, int64_t size) {
  return (count + size - 1) / size;
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), int64_t blocks, dim3 threads, size_t shared_bytes,
            const Queue& queue, Arguments... arguments) {
  kernel<<<static_cast<unsigned>(blocks), threads, shared_bytes, queue.get()>>>(arguments...);
  check(cudaGetLastError(), "start a kernel");
}

// Runs a kernel whose threads each take the item `item_index()`, if that is below `count`.
template <class... Parameters, class... Arguments>
void launch_items(void (*kernel)(Parameters...), int64_t count, const Queue& queue, Arguments... arguments) {
  launch(kernel, divide_up(count, kBlock), kBlock, 0, queue, arguments...);
}

__device__ inline int64_t item_index() { return int64_t{blockIdx.x} * kBlock + threadIdx.x; }

// The type that atomic functions take for 64 bits.
__device__ inline unsigned long long* word(uint64_t& value) {
  return reinterpret_cast<unsigned long long*>(&value);
}

__device__ inline void raise(const Flags& flags, int64_t index) {
  // Each write to the host crosses the bus, so a flag that is up already is left alone.
  if (flags.raised[index] != 0) return;
  flags.raised[index] = 1;
  *flags.any = 1;
}

}  // namespace sig::cuda
