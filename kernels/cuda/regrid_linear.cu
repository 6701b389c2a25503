#include <algorithm>

#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/regrid_kernels.h"

namespace sig::cuda {
namespace {

// A thread takes one tap through several rows, so that many loads are in flight at once; the two
// neighbours that it reads share a line of the first-level cache with those of the threads beside it.
template <class T, int kParts>
__global__ void thread_per_tap(RowsView<T> view, const Tap<T>* taps, const int32_t* order,
                               unsigned tap_blocks, Flags flags) {
  constexpr int kRows = Pack<T>::kSize / kParts;
  const int64_t j = int64_t{blockIdx.x % tap_blocks} * blockDim.x + threadIdx.x;
  const int64_t first_row = (int64_t{blockIdx.x / tap_blocks} * blockDim.y + threadIdx.y) * kRows;
  if (j >= view.queries || first_row >= view.curves) return;
  const Tap<T> tap = taps[j];
  const int knot = max(tap.knot, 0);
  const int rise = knot + 1 < view.knots ? 1 : 0;
  const int rows = static_cast<int>(min(view.curves - first_row, int64_t{kRows}));
  const auto* __restrict__ in =
      reinterpret_cast<const Cell<T, kParts>*>(view.input) + first_row * view.knots + knot;
  auto* __restrict__ out = reinterpret_cast<Cell<T, kParts>*>(view.output) + first_row * view.queries +
                           (order != nullptr ? order[j] : j);

  Cell<T, kParts> value[kRows];
  Cell<T, kParts> next[kRows];
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    value[r] = in[0];
    next[r] = in[rise];
    if (r + 1 < rows) in += view.knots;
  }
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    bool is_missing = false;
    for (int p = 0; p < kParts; ++p) {
      const T result = fma(tap.t, next[r].part[p] - value[r].part[p], value[r].part[p]);
      is_missing |= !isfinite(result);
      value[r].part[p] = tap.knot >= 0 ? result : outside_value<T>(tap.knot);
    }
    if (r >= rows) break;
    out[r * view.queries] = value[r];
    if (is_missing) raise(flags, first_row + r);
  }
}

}  // namespace

template <class T>
void regrid_linear(const CudaStream& queue, const RowsView<T>& view, const DeviceWeights<T>& weights,
                   const Flags& flags) {
  // Whole warps where there are that many taps; a block with few takes more rows.
  const int64_t wanted = view.queries < 32 ? view.queries : divide_up(view.queries, 32) * 32;
  const auto threads = static_cast<int>(std::min<int64_t>(wanted, kBlock));
  const int slices = kBlock / threads;
  const auto tap_blocks = static_cast<unsigned>(divide_up(view.queries, threads));
  const int64_t row_blocks = divide_up(view.curves, slices * (Pack<T>::kSize / view.most_parts()));
  launch(view.most_parts() == 1 ? thread_per_tap<T, 1> : thread_per_tap<T, 2>, tap_blocks * row_blocks,
         dim3(threads, slices), 0, queue, view, weights.taps, weights.order, tap_blocks, flags);
}

template void regrid_linear(const CudaStream&, const RowsView<float>&, const DeviceWeights<float>&,
                            const Flags&);
template void regrid_linear(const CudaStream&, const RowsView<double>&, const DeviceWeights<double>&,
                            const Flags&);

}  // namespace sig::cuda
