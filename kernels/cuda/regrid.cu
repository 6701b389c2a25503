#include "kernels/cuda/regrid.h"

#include <algorithm>
#include <cstdlib>

#include "kernels/cuda/launch.cuh"

namespace sig::cuda {
namespace {

int knob(const char* name, int absent) { return getenv(name) ? atoi(getenv(name)) : absent; }

template <class T, int kParts>
struct alignas(sizeof(T) * kParts) Cell {
  T part[kParts];
};

template <class T>
__device__ T outside_value(int32_t knot) {
  return knot == kZeroTap ? T{0} : T{NAN};
}

// Linear. A thread takes one tap through several rows, so that many loads are in flight at once; the two
// neighbours that it reads share a line of the first-level cache with those of the threads beside it.
template <class T, int kParts, int kRows>
__global__ void __launch_bounds__(1024)
    thread_per_tap(RowsView<T> view, const Tap<T>* taps, const int32_t* order, unsigned tap_blocks,
                   Flags flags) {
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
      is_missing |= isnan(result);
      value[r].part[p] = tap.knot >= 0 ? result : outside_value<T>(tap.knot);
    }
    if (r >= rows) break;
    out[r * view.queries] = value[r];
    if (is_missing) raise(flags, first_row + r);
  }
}

// One knot of as many rows as fill 16 bytes, which is the widest access to shared memory.
template <class T>
struct alignas(16) Pack {
  static constexpr int kSize = 16 / sizeof(T);
  T lane[kSize];

  __device__ Pack operator-(const Pack& other) const {
    Pack result;
    for (int i = 0; i < kSize; ++i) result.lane[i] = lane[i] - other.lane[i];
    return result;
  }
  __device__ Pack times(T weight) const {
    Pack result;
    for (int i = 0; i < kSize; ++i) result.lane[i] = weight * lane[i];
    return result;
  }
  __device__ Pack plus(T weight, const Pack& other) const {
    Pack result;
    for (int i = 0; i < kSize; ++i) result.lane[i] = fma(weight, other.lane[i], lane[i]);
    return result;
  }
};

template <class T>
struct SplinePlan {
  const Tile* tiles;
  const Tap<T>* taps;
  const BendTap<T>* bends;
  const Sweep<T>* sweeps;
  const int32_t* order;
  unsigned tile_count;
  int depth;  // Runs within the halo.
};

// Packs of shared memory for one slice of a block: values with a zero on either side, moments with a zero
// after them, and the runs' results for both sweeps.
__host__ __device__ constexpr int slice_packs(int threads, int run) {
  return 2 * threads * run + 3 + 2 * threads;
}

// Spline. A block keeps one tile's weights in registers and takes pack after pack of rows through them.
// Each thread sweeps a run of knots from zero; what the runs before it would have handed on is a short sum of
// their results, since it dies away within the halo; the thread then sweeps again from that. Along y, a block
// has several slices where one has few threads.
// kRun is odd, which spreads the runs over all banks of shared memory.
template <class T, int kParts, int kRun, int kThreads, int kBlocks>
__global__ void __launch_bounds__(kThreads, kBlocks)
    thread_per_run(RowsView<T> view, SplinePlan<T> plan, Flags flags) {
  constexpr int kRows = Pack<T>::kSize / kParts;
  using Cells = Cell<T, kParts>;
  const int threads = blockDim.x;
  const int me = threadIdx.x;
  const Tile tile = plan.tiles[blockIdx.x % plan.tile_count];

  extern __shared__ uint4 shared[];
  Pack<T>* const y = reinterpret_cast<Pack<T>*>(shared) + threadIdx.y * slice_packs(threads, kRun) + 1;
  Pack<T>* const u = y + threads * kRun + 1;
  Pack<T>* const forward_ends = u + threads * kRun + 1;
  Pack<T>* const backward_ends = forward_ends + threads;
  T* const forward_gains = reinterpret_cast<T*>(shared + blockDim.y * slice_packs(threads, kRun));
  T* const backward_gains = forward_gains + threads;
  for (int i = me; i < slice_packs(threads, kRun); i += threads) y[i - 1] = {};

  Sweep<T> sweep[kRun];
  int32_t places[kRun];  // The tap's knot in the tile, times four, plus its moment's shift plus one.
  T t[kRun];
  T first[kRun];
  T second[kRun];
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

    const int j = tile.first_tap + min(me + n * threads, tile.taps - 1);
    const Tap<T> tap = plan.taps[j];
    const BendTap<T> bend = plan.bends[j];
    places[n] = tap.knot < 0 ? tap.knot : (tap.knot - tile.first_knot) * 4 + (bend.moment - tap.knot + 1);
    t[n] = tap.t;
    first[n] = bend.first;
    second[n] = bend.second;
  }
  if (threadIdx.y == 0) {
    forward_gains[me] = forward_gain;
    backward_gains[me] = backward_gain;
  }

  Pack<T> coming[kRun] = {};
  const auto fetch = [&](int64_t row) {
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      if (row + r >= view.curves) break;
      const Cells* __restrict__ in =
          reinterpret_cast<const Cells*>(view.input) + (row + r) * view.knots + tile.first_knot + me;
#pragma unroll
      for (int n = 0; n < kRun; ++n) {
        if (me + n * threads >= tile.knots) continue;
        const Cells cell = in[n * threads];
        for (int p = 0; p < kParts; ++p) coming[n].lane[r * kParts + p] = cell.part[p];
      }
    }
  };

  const int64_t stride = int64_t{gridDim.x / plan.tile_count} * blockDim.y * kRows;
  int64_t block_row = int64_t{blockIdx.x / plan.tile_count} * blockDim.y * kRows;
  fetch(block_row + threadIdx.y * kRows);
  for (; block_row < view.curves; block_row += stride) {
    const int64_t row = block_row + threadIdx.y * kRows;
    __syncthreads();
#pragma unroll
    for (int n = 0; n < kRun; ++n) {
      if (me + n * threads < tile.knots) y[me + n * threads] = coming[n];
    }
    fetch(row + stride);
    __syncthreads();

    Pack<T> z[kRun];
    Pack<T> value = y[me * kRun];
    Pack<T> rise = value - y[me * kRun - 1];
    Pack<T> carry = {};
#pragma unroll
    for (int n = 0; n < kRun; ++n) {
      const Pack<T> next = y[me * kRun + n + 1];
      z[n] = rise.times(sweep[n].left);
      rise = next - value;
      value = next;
      z[n] = z[n].plus(sweep[n].right, rise);
      carry = n == 0 ? z[n] : z[n].plus(sweep[n].forward, carry);
    }
    forward_ends[me] = carry;
    __syncthreads();

    carry = {};
    for (int other = max(me - plan.depth, 0); other < me; ++other) {
      carry = forward_ends[other].plus(forward_gains[other], carry);
    }
#pragma unroll
    for (int n = 0; n < kRun; ++n) carry = z[n] = z[n].plus(sweep[n].forward, carry);
#pragma unroll
    for (int n = kRun - 2; n >= 0; --n) carry = z[n].plus(sweep[n].backward, carry);
    backward_ends[me] = carry;
    __syncthreads();

    carry = {};
    for (int other = min(me + plan.depth, threads - 1); other > me; --other) {
      carry = backward_ends[other].plus(backward_gains[other], carry);
    }
#pragma unroll
    for (int n = kRun - 1; n >= 0; --n) u[me * kRun + n] = carry = z[n].plus(sweep[n].backward, carry);
    __syncthreads();

    const int rows = static_cast<int>(min(view.curves - row, int64_t{kRows}));
    Cells* const __restrict__ out = reinterpret_cast<Cells*>(view.output) + row * view.queries;
    bool is_missing[kRows] = {};
#pragma unroll
    for (int n = 0; n < kRun; ++n) {
      if (me + n * threads >= tile.taps) continue;
      Pack<T> result;
      if (places[n] >= 0) {
        const int knot = places[n] >> 2;
        const Pack<T>* moment = u + knot + (places[n] & 3) - 1;
        const Pack<T> base = y[knot];
        result = base.plus(t[n], y[knot + 1] - base).plus(first[n], moment[0]).plus(second[n], moment[1]);
        for (int i = 0; i < Pack<T>::kSize; ++i) is_missing[i / kParts] |= isnan(result.lane[i]);
      } else {
        for (T& lane : result.lane) lane = outside_value<T>(places[n]);
      }
      const int j = tile.first_tap + me + n * threads;
      Cells* column = out + (plan.order != nullptr ? plan.order[j] : j);
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        Cells cell;
        for (int p = 0; p < kParts; ++p) cell.part[p] = result.lane[r * kParts + p];
        if (r < rows) column[r * view.queries] = cell;
      }
    }
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      if (is_missing[r] && r < rows) raise(flags, row + r);
    }
  }
}

// Whole warps where there are that many.
int threads_for(int64_t items) { return static_cast<int>(items < 32 ? items : divide_up(items, 32) * 32); }

}  // namespace

DeviceRegrid::DeviceRegrid(std::shared_ptr<const RegridPlan> plan, Scalar scalar) : plan_(std::move(plan)) {
  int device = 0;
  check(cudaGetDevice(&device), "start");
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device), "describe itself");
  const Queue queue;
  knots_.assign(plan_->knots(), queue);
  grid_.assign(plan_->grid(), queue);
  if (plan_->has_weights())
    scalar == Scalar::f32 ? upload_weights<float>(queue) : upload_weights<double>(queue);
  queue.wait();
}

template <class T>
void DeviceRegrid::upload_weights(const Queue& queue) {
  order_.assign(plan_->order(), queue);
  taps_.assign(plan_->weights<T>().taps, queue);
  if (plan_->rule().method != Method::spline) return;
  bends_.assign(plan_->weights<T>().bends, queue);
  sweeps_.assign(plan_->weights<T>().sweeps, queue);
  const std::vector<Tile> tiles = plan_->tiles(kTileKnots, kTileKnots);
  tile_count_ = static_cast<int>(tiles.size());
  for (const Tile& tile : tiles) tile_size_ = std::max({tile_size_, tile.knots, tile.taps});
  tiles_.assign(tiles, queue);
  queue.wait();
}

template <class T, int kParts>
void DeviceRegrid::run_linear(const Queue& queue, const RowsView<T>& view, const Flags& flags) const {
  const auto go = [&](auto kernel, int rows, int block) {
    const int threads = std::min(threads_for(view.queries), block);
    const int slices = block / threads;
    const auto tap_blocks = static_cast<unsigned>(divide_up(view.queries, threads));
    launch(kernel, tap_blocks * divide_up(view.curves, slices * rows), dim3(threads, slices), 0, queue, view,
           taps_.get<const Tap<T>>(), order_.get<const int32_t>(), tap_blocks, flags);
  };
  constexpr int kRows = 16 / (sizeof(T) * kParts);
  const int u = knob("SIG_U", 2), b = knob("SIG_B", 256);
  if (u == 1) go(thread_per_tap<T, kParts, kRows>, kRows, b);
  if (u == 2) go(thread_per_tap<T, kParts, 2 * kRows>, 2 * kRows, b);
  if (u == 4) go(thread_per_tap<T, kParts, 4 * kRows>, 4 * kRows, b);
}

template <class T, int kParts>
void DeviceRegrid::run_spline(const Queue& queue, const RowsView<T>& view, const Flags& flags) const {
  const auto go = [&](auto kernel, int kRun, int block) {
    const int threads = threads_for(divide_up(tile_size_, kRun));
    const int slices = block / threads;
    const size_t shared_bytes = size_t{16} * slices * slice_packs(threads, kRun) + 2 * threads * sizeof(T);
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10),
          "reserve shared memory");
    int resident = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads * slices, shared_bytes),
          "describe itself");
    const int64_t passes = divide_up(view.curves, slices * (Pack<T>::kSize / kParts));
    const int64_t blocks_per_tile =
        std::clamp<int64_t>(knob("SIG_W", 1) * resident * multiprocessors_ / tile_count_, 1, passes);
    const SplinePlan<T> plan{tiles_.get<const Tile>(),
                             taps_.get<const Tap<T>>(),
                             bends_.get<const BendTap<T>>(),
                             sweeps_.get<const Sweep<T>>(),
                             order_.get<const int32_t>(),
                             static_cast<unsigned>(tile_count_),
                             static_cast<int>(divide_up(plan_->halo(), kRun))};
    launch(kernel, blocks_per_tile * tile_count_, dim3(threads, slices), shared_bytes, queue, view, plan,
           flags);
  };
  const int v = knob("SIG_V", 0);
  if (v == 0) go(thread_per_run<T, kParts, 5, 256, 2>, 5, 256);
  if (v == 1) go(thread_per_run<T, kParts, 5, 224, 3>, 5, 224);
  if (v == 2) go(thread_per_run<T, kParts, 9, 128, 2>, 9, 128);
  if (v == 3) go(thread_per_run<T, kParts, 3, 352, 2>, 3, 352);
  if (v == 4) go(thread_per_run<T, kParts, 7, 160, 2>, 7, 160);
  if (v == 5) go(thread_per_run<T, kParts, 9, 128, 3>, 9, 128);
}

template <class T>
void DeviceRegrid::run(const Queue& queue, const RowsView<T>& view, const Flags& flags) const {
  const bool is_real = plan_->rule().parts == 1;
  if (plan_->rule().method == Method::spline) {
    is_real ? run_spline<T, 1>(queue, view, flags) : run_spline<T, 2>(queue, view, flags);
  } else {
    is_real ? run_linear<T, 1>(queue, view, flags) : run_linear<T, 2>(queue, view, flags);
  }
}

template void DeviceRegrid::run(const Queue&, const RowsView<float>&, const Flags&) const;
template void DeviceRegrid::run(const Queue&, const RowsView<double>&, const Flags&) const;

}  // namespace sig::cuda
