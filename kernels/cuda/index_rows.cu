// Surveys points on the device, and makes the dense rows of an exact scan from them.

#include "kernels/cuda/index_build.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/sort.h"
#include "kernels/cuda/warp_list.cuh"

namespace sig::cuda {
namespace {

// The key of a row that is to be dropped. It sorts last.
constexpr uint32_t kDropped = UINT32_MAX;

// Each starts at 0.
struct Totals {
  uint64_t narrowest;
  uint64_t largest;  // The bits of a double, which sort as it does.
  uint64_t left_out;
  uint64_t past_limit;  // How far from the end the first such cell is.
};

template <class Combine>
__device__ uint64_t over_warp(uint64_t value, const Combine& combine) {
  for (int step = kWarp / 2; step > 0; step /= 2)
    value = combine(value, __shfl_xor_sync(kAllLanes, value, step));
  return value;
}

__device__ uint64_t warp_sum(uint64_t value) {
  return over_warp(value, [](uint64_t a, uint64_t b) { return a + b; });
}

__device__ void raise_to_most(uint64_t& total, uint64_t value) {
  value = over_warp(value, [](uint64_t a, uint64_t b) { return a > b ? a : b; });
  if (lane_index() == 0 && value > 0) atomicMax(word(total), value);
}

__global__ void survey_cells(DevicePoints points, Totals* totals) {
  const int64_t count = points.rows * points.dimensions;
  NarrowestScalar narrowest;
  double largest = 0;
  uint64_t left_out = 0;
  uint64_t past_limit = 0;
  for (int64_t i = item_index(); i < count; i += int64_t{gridDim.x} * kBlock) {
    const double value = points.cell(i);
    narrowest.add(value);
    if (past_limit == 0 && is_past_coordinate_limit(value)) past_limit = count - i;
    if (isfinite(value)) {
      largest = fmax(largest, fabs(value));
    } else if (points.is_left_out != nullptr) {
      left_out += 1 - atomicExch(points.is_left_out + i / points.dimensions, 1);
    }
  }
  raise_to_most(totals->narrowest, static_cast<uint64_t>(narrowest.get()));
  raise_to_most(totals->largest, std::bit_cast<uint64_t>(largest));
  raise_to_most(totals->past_limit, past_limit);
  left_out = warp_sum(left_out);
  if (lane_index() == 0 && left_out > 0) atomicAdd(word(totals->left_out), left_out);
}

// The finaliser of SplitMix64.
__device__ uint64_t mixed(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

__device__ uint32_t key_of(uint64_t bits) { return static_cast<uint32_t>(mixed(bits) >> 33); }

// A warp for each row. Sorting by these keys brings identical rows together.
__global__ void hash_rows(DevicePoints points, uint32_t* keys, uint32_t* rows) {
  const int64_t row = item_index() / kWarp;
  if (row >= points.rows) return;
  uint64_t hash = 0;
  for (int axis = lane_index(); axis < points.dimensions; axis += kWarp)
    hash += mixed(std::bit_cast<uint64_t>(points.at(row, axis) + 0.0) + mixed(axis + 1));
  hash = warp_sum(hash);
  if (lane_index() != 0) return;
  keys[row] = points.is_left_out[row] != 0 ? kDropped : key_of(hash);
  rows[row] = static_cast<uint32_t>(row);
}

// A warp for each of the sorted rows: is it identical to the one before?
__global__ void find_repeats(DevicePoints points, int64_t count, const uint32_t* keys, const uint32_t* rows,
                             uint8_t* repeats) {
  const int64_t i = item_index() / kWarp;
  if (i >= count) return;
  bool is_same = i > 0 && keys[i] == keys[i - 1];
  for (int axis = lane_index(); is_same && axis < points.dimensions; axis += kWarp)
    is_same = points.at(rows[i], axis) == points.at(rows[i - 1], axis);
  is_same = __all_sync(kAllLanes, is_same);
  if (lane_index() == 0) repeats[i] = is_same ? 1 : 0;
}

// Gives each row a random key, unless it is dropped. The first `count` rows are the finite ones.
__global__ void draw_keys(int64_t all, int64_t count, int k, const uint8_t* repeats, uint32_t* keys,
                          int* kept) {
  const int64_t i = item_index();
  int copies = i < count ? 0 : k;
  while (copies < k && repeats[i - copies] != 0) ++copies;
  if (i < all) keys[i] = copies < k ? key_of(i + 1) : kDropped;
  const int in_block = __syncthreads_count(copies < k);
  if (threadIdx.x == 0) atomicAdd(kept, in_block);
}

template <class T>
__global__ void gather_cells(DevicePoints points, DenseView dense, T* cells) {
  const int64_t i = item_index();
  if (i >= int64_t{dense.count} * dense.stride) return;
  const auto axis = static_cast<int>(i % dense.stride);
  cells[i] = axis < dense.dimensions ? static_cast<T>(points.at(dense.rows[i / dense.stride], axis)) : T{0};
}

// A warp for each row, of which each lane takes four bytes.
__global__ void halve_squares(DenseView dense, int64_t count, int32_t* halves) {
  static_assert(kByteStride == kWarp * sizeof(unsigned));
  const int64_t row = item_index() / kWarp;
  if (row >= count) return;
  const unsigned bytes = row < dense.count ? static_cast<const unsigned*>(dense.cells)[item_index()] : 0;
  const auto square = static_cast<int32_t>(warp_sum(__dp4a(bytes, bytes, 0U)));
  if (lane_index() == 0) halves[row] = -(square / 2);
}

// Runs `fill(total)` on a T of zeros on the device, and returns what it has become.
template <class T, class Fill>
T total_of(const CudaStream& queue, const Fill& fill) {
  PooledMemory memory;
  const WaitAtEnd wait(queue);
  T* total = memory.reserve<T>(1);
  queue.clear(total, sizeof(T));
  fill(total);
  T result{};
  queue.copy(&result, total, sizeof(T));
  queue.wait();
  return result;
}

}  // namespace

PointSurvey survey(const CudaStream& queue, const DevicePoints& points, int64_t first_row) {
  const int64_t count = points.rows * points.dimensions;
  if (count == 0) return {};
  const auto totals = total_of<Totals>(queue, [&](Totals* there) {
    if (points.is_left_out != nullptr) queue.clear(points.is_left_out, points.rows * sizeof(uint32_t));
    launch(survey_cells, std::min<int64_t>(divide_up(count, kBlock), 1024), kBlock, 0, queue, points, there);
  });
  if (totals.past_limit > 0) {
    const int64_t cell = count - static_cast<int64_t>(totals.past_limit);
    const Bytes value = allocate_bytes(sizeof(double));
    queue.copy(value.data, static_cast<const double*>(points.cells) + cell, value.size);
    queue.wait();
    check_coordinates(Scalar::f64, value, 1, first_row + cell / points.dimensions);
  }
  return {static_cast<Scalar>(totals.narrowest), std::bit_cast<double>(totals.largest),
          points.rows - static_cast<int64_t>(totals.left_out)};
}

// The scan would measure each copy of a query's K-th neighbour, though only the first K can be in a result.
DenseView choose_dense_rows(const CudaStream& queue, const DevicePoints& points, const PointSurvey& found,
                            int k, DeviceArrays& arrays) {
  DenseView dense;
  dense.dimensions = points.dimensions;
  dense.k = k;
  const int64_t count = found.finite_rows;
  if (count == 0) return dense;
  PairSorter sorter;
  PooledMemory repeats;
  const WaitAtEnd wait(queue);
  sorter.reserve(static_cast<int>(points.rows));
  launch_items(hash_rows, points.rows * kWarp, queue, points, sorter.keys(), sorter.items());
  sorter.sort(queue);
  launch_items(find_repeats, count * kWarp, queue, points, count, sorter.keys(), sorter.items(),
               repeats.reserve<uint8_t>(count));
  dense.count = total_of<int>(queue, [&](int* kept) {
    launch_items(draw_keys, points.rows, queue, points.rows, count, k, repeats.get<uint8_t>(), sorter.keys(),
                 kept);
    sorter.sort(queue);
  });
  auto* rows = arrays.make<int32_t>(dense.count);
  queue.copy(rows, sorter.items(), dense.count * sizeof(int32_t));
  queue.wait();
  dense.rows = rows;
  return dense;
}

void add_cells(const CudaStream& queue, const DevicePoints& points, Scalar scalar, DenseView& dense,
               DeviceArrays& arrays) {
  dense.stride = dense_stride(scalar, dense.dimensions);
  const int64_t count = int64_t{dense.count} * dense.stride;
  if (count == 0) return;
  const auto gather = [&]<class T>(T) {
    T* cells = arrays.make<T>(count);
    launch_items(gather_cells<T>, count, queue, points, dense, cells);
    queue.wait();
    dense.cells = cells;
  };
  if (scalar != Scalar::u8) return scalar == Scalar::f32 ? gather(float{}) : gather(double{});
  gather(uint8_t{});
  add_half_squares(queue, dense, arrays);
}

void add_half_squares(const CudaStream& queue, DenseView& dense, DeviceArrays& arrays) {
  const int64_t count = divide_up(dense.count, 8) * 8;
  if (count == 0) return;
  auto* halves = arrays.make<int32_t>(count);
  launch_items(halve_squares, count * kWarp, queue, dense, count, halves);
  queue.wait();
  dense.half_squares = halves;
}

}  // namespace sig::cuda
