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

cudaError_t find_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, widen_items<int16_t, float>);
}

template void widen(const CudaStream&, Scalar, const void*, float*, size_t);
template void widen(const CudaStream&, Scalar, const void*, double*, size_t);
template void narrow_all(const CudaStream&, const float*, Scalar, void*, size_t, JobStats*);
template void narrow_all(const CudaStream&, const double*, Scalar, void*, size_t, JobStats*);

}  // namespace sig::cuda
