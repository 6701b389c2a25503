// Copies between strided arrays.

#include "kernels/cuda/launch.cuh"
#include "kernels/device_work.h"

namespace sig {
namespace cuda {
namespace {

constexpr int kTile = 32;
constexpr int kItems = kTile * kTile / kBlock;  // For each thread.

template <class Unit>
struct Mover {
  using Value = Unit;

  __device__ Unit read(const std::byte* from) const { return *reinterpret_cast<const Unit*>(from); }
  __device__ void write(std::byte* to, Unit value) const { *reinterpret_cast<Unit*>(to) = value; }
};

struct Converter {
  using Value = double;

  NumberType from_element;
  NumberType to_element;
  Scaling scaling;
  Losses* losses;

  __device__ double read(const std::byte* from) const {
    return with_element(from_element,
                        [&](auto zero) { return widened(*reinterpret_cast<const decltype(zero)*>(from)); });
  }
  __device__ void write(std::byte* to, double value) const {
    bool is_clipped = false;
    with_element(to_element, [&](auto zero) {
      *reinterpret_cast<decltype(zero)*>(to) = narrowed<decltype(zero)>(scaling(value), is_clipped);
    });
    if (is_clipped) atomicAdd(word(losses->clipped), 1);
    if (!is_float(to_element) && isnan(value)) atomicAdd(word(losses->missing), 1);
  }
};

template <class Way>
__global__ void copy_items(const __grid_constant__ StridedCopy copy, int64_t count, Way way) {
  if (item_index() >= count) return;
  const StridedCopy::Offsets at = copy.offsets(item_index(), copy.rank);
  way.write(copy.to + at.to, way.read(copy.from + at.from));
}

// A tile passes through shared memory, so that both its reads and its writes are coalesced.
template <class Way>
__global__ void copy_tiles(const __grid_constant__ StridedCopy copy, Way way) {
  __shared__ typename Way::Value tile[kTile][kTile + 1];
  const StridedCopy::Axis across = copy.axes[copy.rank - 2];
  const StridedCopy::Axis along = copy.axes[copy.rank - 1];
  const auto columns = static_cast<unsigned>(divide_up(along.size, kTile));
  const auto rows = static_cast<unsigned>(divide_up(across.size, kTile));
  const StridedCopy::Offsets plane = copy.offsets(blockIdx.x / columns / rows, copy.rank - 2);
  const int64_t top = int64_t{blockIdx.x / columns % rows} * kTile;
  const int64_t left = int64_t{blockIdx.x % columns} * kTile;
  const int lane = threadIdx.x % kTile;
  const int first = threadIdx.x / kTile * kItems;
#pragma unroll
  for (int n = 0; n < kItems; ++n) {
    const int i = first + n;
    if (top + lane < across.size && left + i < along.size)
      tile[lane][i] = way.read(copy.from + plane.from + (top + lane) * across.from + (left + i) * along.from);
  }
  __syncthreads();
#pragma unroll
  for (int n = 0; n < kItems; ++n) {
    const int i = first + n;
    if (top + i < across.size && left + lane < along.size)
      way.write(copy.to + plane.to + (top + i) * across.to + (left + lane) * along.to, tile[i][lane]);
  }
}

template <class Way>
void copy_by(const CudaStream& queue, const StridedCopy& copy, Way way) {
  const int64_t rows = copy.axes[copy.rank - 2].size;
  const int64_t columns = copy.axes[copy.rank - 1].size;
  if (!copy.is_transposing || rows < kTile / 2 || columns < kTile / 2) {
    const int64_t count = copy.size_of_first(copy.rank);
    return launch_items(copy_items<Way>, count, queue, copy, count, way);
  }
  const int64_t tiles =
      copy.size_of_first(copy.rank - 2) * divide_up(rows, kTile) * divide_up(columns, kTile);
  launch(copy_tiles<Way>, tiles, kBlock, 0, queue, copy, way);
}

}  // namespace
}  // namespace cuda

void queue_copy(void* cuda_stream, const StridedCopy& copy, Losses* losses) {
  const cuda::CudaStream queue(cuda_stream);
  const auto by = [&](auto way) { cuda::copy_by(queue, copy, way); };
  if (copy.converts()) return by(cuda::Converter{copy.from_element, copy.to_element, copy.scaling, losses});
  if (copy.unit == 1) return by(cuda::Mover<uint8_t>{});
  if (copy.unit == 2) return by(cuda::Mover<uint16_t>{});
  if (copy.unit == 4) return by(cuda::Mover<uint32_t>{});
  if (copy.unit == 8) return by(cuda::Mover<uint64_t>{});
  by(cuda::Mover<uint4>{});
}

}  // namespace sig
