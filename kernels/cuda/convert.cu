#include "kernels/cuda/convert.h"

#include "kernels/cuda/launch.cuh"
#include "kernels/plan/rounding.h"

namespace sig::cuda {
namespace {

template <class In, class T>
__global__ void widen_items(const In* from, T* to, int64_t count) {
  if (const int64_t i = item_index(); i < count) to[i] = static_cast<T>(from[i]);
}

template <class T, class Out>
__global__ void narrow_items(const T* from, Out* to, int64_t count, JobStats* job_stats) {
  bool is_clipped = false;
  if (const int64_t i = item_index(); i < count) {
    to[i] = narrow<Out>(from[i], is_clipped);
    if (std::is_integral_v<Out> && isnan(from[i])) {
      atomicMin(word(job_stats->first_missing), static_cast<unsigned long long>(i));
    }
  }
  const int clipped = __syncthreads_count(is_clipped);
  if (threadIdx.x == 0 && clipped > 0) atomicAdd(word(job_stats->clipped), clipped);
}

// A thread needs several loads in flight for the GPU to reach the speed of its memory.
constexpr int kCountedByThread = 8;

template <class T>
__global__ void count_nan_items(const T* __restrict__ values, int64_t count, uint64_t* total) {
  const int64_t first = int64_t{blockIdx.x} * kBlock * kCountedByThread + threadIdx.x;
  int found = 0;
#pragma unroll
  for (int i = 0; i < kCountedByThread; ++i)
    found += isnan(first + i * kBlock < count ? values[first + i * kBlock] : T{0});
  for (int lanes = warpSize / 2; lanes > 0; lanes /= 2) found += __shfl_down_sync(~0U, found, lanes);
  if (threadIdx.x % warpSize == 0 && found > 0) atomicAdd(word(*total), found);
}

}  // namespace

template <class T>
void widen(const CudaStream& queue, Scalar scalar, const void* from, T* to, size_t count) {
  with_scalar(scalar, [&](auto zero) {
    using In = decltype(zero);
    launch_items(widen_items<In, T>, count, queue, static_cast<const In*>(from), to, count);
  });
}

template <class T>
void narrow_all(const CudaStream& queue, const T* from, Scalar scalar, void* to, size_t count,
                JobStats* job_stats) {
  with_scalar(scalar, [&](auto zero) {
    using Out = decltype(zero);
    launch_items(narrow_items<T, Out>, count, queue, from, static_cast<Out*>(to), count, job_stats);
  });
}

void count_nans(const CudaStream& queue, Scalar scalar, const void* values, size_t count, uint64_t* total) {
  const auto run = [&]<class T>(const T* typed) {
    launch_items(count_nan_items<T>, divide_up(count, kCountedByThread), queue, typed, count, total);
  };
  scalar == Scalar::f32 ? run(static_cast<const float*>(values)) : run(static_cast<const double*>(values));
}

cudaError_t find_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, widen_items<int16_t, float>);
}

template void widen(const CudaStream&, Scalar, const void*, float*, size_t);
template void widen(const CudaStream&, Scalar, const void*, double*, size_t);
template void narrow_all(const CudaStream&, const float*, Scalar, void*, size_t, JobStats*);
template void narrow_all(const CudaStream&, const double*, Scalar, void*, size_t, JobStats*);

}  // namespace sig::cuda
