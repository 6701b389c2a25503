#include <algorithm>

#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/regrid_kernels.h"

namespace sig::cuda {
namespace {

// The knots that one thread sweeps. An odd number spreads the runs over all banks of shared memory.
constexpr int kRun = 9;
constexpr int kSplineBlock = kTileKnots / kRun;

// The shared memory of kThreads threads that work on the same rows. Places beyond the tile's knots stay zero.
template <class T, int kThreads>
struct Slice {
  Pack<T> values[1 + kThreads * kRun + 1];
  Pack<T> moments[kThreads * kRun + 1];
  Pack<T> forward_ends[kThreads];
  Pack<T> backward_ends[kThreads];
};

template <class T, int kThreads>
struct SplineMemory {
  Slice<T, kThreads> slices[kSplineBlock / kThreads];
  T forward_gains[kThreads];
  T backward_gains[kThreads];
};

// A tap as a thread keeps it.
template <class T>
struct HeldTap {
  int16_t value;  // Indices into a slice.
  int16_t moment;
  T t;
  T first;
  T second;
};

template <class T>
__device__ HeldTap<T> hold(const Tap<T>& tap, const BendTap<T>& bend, int first_knot) {
  // For a query outside the knots, t is 0 or NaN and weighs the zero before the first knot.
  if (tap.knot < 0) return {0, 0, outside_value<T>(tap.knot), 0, 0};
  return {static_cast<int16_t>(1 + tap.knot - first_knot), static_cast<int16_t>(bend.moment - first_knot),
          tap.t, bend.first, bend.second};
}

// A block keeps one tile's weights in registers, and applies them to one Pack of rows while it loads the
// next. Each thread first sweeps its run of knots starting from zero. The true starting value is a short sum
// over the preceding runs' results, since their influence dies away within the halo. The thread then sweeps
// again from that value. With kThreads a constant, nearly every address is a register plus a constant.
template <class T, int kParts, int kThreads>
__global__ void __launch_bounds__(kSplineBlock, 2)
    thread_per_run(RowsView<T> view, DeviceWeights<T> plan, Flags flags) {
  constexpr int kRows = Pack<T>::kSize / kParts;
  constexpr int kSlices = kSplineBlock / kThreads;
  using Cells = Cell<T, kParts>;
  const int me = threadIdx.x % kThreads;
  const int slice_index = threadIdx.x / kThreads;
  const Tile tile = plan.tiles[blockIdx.x % plan.tile_count];

  extern __shared__ uint4 shared[];
  auto& memory = *reinterpret_cast<SplineMemory<T, kThreads>*>(shared);
  auto& slice = memory.slices[slice_index];
  for (unsigned i = threadIdx.x; i < sizeof memory.slices / sizeof *shared; i += kSplineBlock) shared[i] = {};

  Sweep<T> sweep[kRun];
  HeldTap<T> taps[kRun];
  T forward_gain = 1;
  T backward_gain = 1;
#pragma unroll
  for (int n = 0; n < kRun; ++n) {
    const int i = me * kRun + n;
    sweep[n] = i < tile.knots ? plan.sweeps[tile.first_knot + i] : Sweep<T>{};
    if (i == 0) sweep[n].left = 0;
    if (i == tile.knots - 1) sweep[n].right = 0;
    forward_gain *= sweep[n].forward;
    backward_gain *= sweep[n].backward;
    const int j = tile.first_tap + min(me + n * kThreads, tile.taps - 1);
    taps[n] = hold(plan.taps[j], plan.bends[j], tile.first_knot);
  }
  if (slice_index == 0) {
    memory.forward_gains[me] = forward_gain;
    memory.backward_gains[me] = backward_gain;
  }
  __syncthreads();

  // Rows past the last one repeat it, and write the same result again.
  const auto last_row = static_cast<int>(view.curves - 1);
  const auto row_of = [&](int block_row, int r) {
    return min(block_row + slice_index * kRows + r, last_row);
  };
  Pack<T> coming[kRun] = {};
  const auto fetch = [&](int block_row) {
    const Cells* in[kRows];
    for (int r = 0; r < kRows; ++r) {
      in[r] = reinterpret_cast<const Cells*>(view.input) + (tile.first_knot + me) +
              int64_t{row_of(block_row, r)} * static_cast<int>(view.knots);
    }
    const int left = block_row <= last_row ? tile.knots - me : 0;
#pragma unroll
    for (int n = 0; n < kRun; ++n) {
      if (n * kThreads >= left) continue;
      for (int r = 0; r < kRows; ++r) {
        const Cells cell = in[r][n * kThreads];
        for (int p = 0; p < kParts; ++p) coming[n].lane[r * kParts + p] = cell.part[p];
      }
    }
  };

  Pack<T>* const y = slice.values;
  const auto depth = static_cast<int>(divide_up(plan.halo, kRun));
  const int stride = gridDim.x / plan.tile_count * kSlices * kRows;
  int block_row = blockIdx.x / plan.tile_count * kSlices * kRows;
  fetch(block_row);
  for (; block_row <= last_row; block_row += stride) {
    __syncthreads();
#pragma unroll
    for (int n = 0; n < kRun; ++n) y[1 + me + n * kThreads] = coming[n];
    fetch(block_row + stride);
    __syncthreads();

    Pack<T> z[kRun];
    Pack<T> value = y[me * kRun + 1];
    Pack<T> rise = value - y[me * kRun];
    Pack<T> carry;
#pragma unroll
    for (int n = 0; n < kRun; ++n) {
      const Pack<T> next = y[me * kRun + n + 2];
      z[n] = rise.times(sweep[n].left);
      rise = next - value;
      value = next;
      z[n] = z[n].plus(sweep[n].right, rise);
      carry = n == 0 ? z[n] : z[n].plus(sweep[n].forward, carry);
    }
    slice.forward_ends[me] = carry;
    __syncthreads();

    carry = {};
#pragma unroll 1
    for (int other = max(me - depth, 0); other < me; ++other) {
      carry = slice.forward_ends[other].plus(memory.forward_gains[other], carry);
    }
#pragma unroll
    for (int n = 0; n < kRun; ++n) carry = z[n] = z[n].plus(sweep[n].forward, carry);
#pragma unroll
    for (int n = kRun - 2; n >= 0; --n) carry = z[n].plus(sweep[n].backward, carry);
    slice.backward_ends[me] = carry;
    __syncthreads();

    // This sum depends on every value of the run, so it shows any NaN or infinity.
    for (int i = 0; i < Pack<T>::kSize; ++i) {
      if (!isfinite(carry.lane[i])) raise(flags, row_of(block_row, i / kParts));
    }
    carry = {};
#pragma unroll 1
    for (int other = min(me + depth, kThreads - 1); other > me; --other) {
      carry = slice.backward_ends[other].plus(memory.backward_gains[other], carry);
    }
#pragma unroll
    for (int n = kRun - 1; n >= 0; --n)
      slice.moments[me * kRun + n] = carry = z[n].plus(sweep[n].backward, carry);
    __syncthreads();

    Cells* out[kRows];
    for (int r = 0; r < kRows; ++r) {
      out[r] = reinterpret_cast<Cells*>(view.output) +
               int64_t{row_of(block_row, r)} * static_cast<int>(view.queries);
    }
    const auto write_all = [&](auto column_of) {
#pragma unroll
      for (int n = 0; n < kRun; ++n) {
        if (me + n * kThreads >= tile.taps) break;
        const HeldTap<T>& tap = taps[n];
        const Pack<T> base = y[tap.value];
        const Pack<T> result = base.plus(tap.t, y[tap.value + 1] - base)
                                   .plus(tap.first, slice.moments[tap.moment])
                                   .plus(tap.second, slice.moments[tap.moment + 1]);
        for (int r = 0; r < kRows; ++r) {
          Cells cell;
          for (int p = 0; p < kParts; ++p) cell.part[p] = result.lane[r * kParts + p];
          out[r][column_of(n * kThreads)] = cell;
        }
      }
    };
    if (plan.order != nullptr) {
      write_all([&](int j) { return plan.order[tile.first_tap + me + j]; });
    } else {
      for (Cells*& row : out) row += tile.first_tap + me;
      write_all([](int j) { return j; });
    }
  }
}

template <class T, int kThreads>
void launch_runs(const CudaStream& queue, const RowsView<T>& view, const DeviceWeights<T>& weights,
                 const Flags& flags) {
  const auto kernel =
      view.most_parts() == 1 ? thread_per_run<T, 1, kThreads> : thread_per_run<T, 2, kThreads>;
  constexpr size_t kShared = sizeof(SplineMemory<T, kThreads>);
  static_assert(kShared <= 48 << 10, "every GPU gives a block this much without being asked");
  // Loading the weights costs as much as a few packs of rows, so there are only as many blocks as run at
  // once.
  const int resident = resident_blocks(kernel, kSplineBlock, kShared);
  const int64_t passes =
      divide_up(view.curves, kSplineBlock / kThreads * (Pack<T>::kSize / view.most_parts()));
  const int64_t blocks_per_tile = std::clamp<int64_t>(resident / weights.tile_count, 1, passes);
  launch(kernel, blocks_per_tile * weights.tile_count, kSplineBlock, kShared, queue, view, weights, flags);
}

}  // namespace

template <class T>
void regrid_spline(const CudaStream& queue, const RowsView<T>& view, const DeviceWeights<T>& weights,
                   const Flags& flags) {
  // Short rows take few threads each, and a block then takes more rows.
  if (weights.tile_size <= 2 * kRun) return launch_runs<T, 2>(queue, view, weights, flags);
  if (weights.tile_size <= 8 * kRun) return launch_runs<T, 8>(queue, view, weights, flags);
  if (weights.tile_size <= 32 * kRun) return launch_runs<T, 32>(queue, view, weights, flags);
  return launch_runs<T, kSplineBlock>(queue, view, weights, flags);
}

template void regrid_spline(const CudaStream&, const RowsView<float>&, const DeviceWeights<float>&,
                            const Flags&);
template void regrid_spline(const CudaStream&, const RowsView<double>&, const DeviceWeights<double>&,
                            const Flags&);

}  // namespace sig::cuda
