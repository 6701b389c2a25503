// Finds the missing cells of a signal that stays on the GPU, and mends the filter results that they spoil.

#include "kernels/cuda/launch.cuh"
#include "kernels/device_rows.h"
#include "kernels/plan/mended.h"

namespace sig {
namespace cuda {
namespace {

// Loads that a thread has in flight.
constexpr int kLoads = 8;

__device__ unsigned long long* word(int64_t* value) { return reinterpret_cast<unsigned long long*>(value); }

template <class T>
__global__ void search_for_missing(const T* numbers, int64_t count, int64_t* flag) {
  const int64_t first = int64_t{blockIdx.x} * kBlock * kLoads + threadIdx.x;
  bool is_found = false;
#pragma unroll
  for (int n = 0; n < kLoads; ++n) is_found |= isnan(numbers[min(first + n * kBlock, count - 1)]);
  if (is_found) *flag = 1;
}

// Walks along a column with a whole warp, from its first or its last row. Calls visit(distance) in every lane
// for each sample, until that returns false or `end()` rows have been passed.
template <class T, class End, class Visit>
__device__ void each_sample(const DeviceCells& cells, int64_t column, bool is_backward, const End& end,
                            const Visit& visit) {
  const T* data = static_cast<const T*>(cells.data) + column * cells.parts;
  // The first rows nearly always settle it.
  for (int64_t first = 0, loads = 1; first < min(end(), cells.rows);
       first += loads * kWarp, loads = first < 3 * kWarp ? 1 : kLoads) {
    unsigned own = 0;
#pragma unroll
    for (int n = 0; n < kLoads; ++n) {
      const int64_t distance = first + n * kWarp + threadIdx.x % kWarp;
      if (n >= loads || distance >= cells.rows) continue;
      const T* cell =
          data + (is_backward ? cells.rows - 1 - distance : distance) * cells.columns * cells.parts;
      own |= isnan(cell[0]) | isnan(cell[cells.parts - 1]) ? 0 : 1U << n;
    }
    for (int n = 0; n < loads; ++n) {
      for (unsigned votes = __ballot_sync(~0U, own >> n & 1); votes != 0; votes &= votes - 1) {
        if (!visit(first + n * kWarp + __ffs(votes) - 1)) return;
      }
    }
  }
}

template <class T>
__global__ void list_samples(DeviceCells cells, const int32_t* columns, int64_t count, int most,
                             int32_t* rows) {
  const int64_t index = item_index() / kWarp;
  if (index >= count) return;
  const int lane = threadIdx.x % kWarp;
  int found = 0;
  each_sample<T>(
      cells, columns[index], false, [&] { return cells.rows; },
      [&](int64_t row) {
        if (lane == 0) rows[index * most + found] = static_cast<int32_t>(row);
        return ++found < most;
      });
  for (int n = found + lane; n < most; n += kWarp) rows[index * most + n] = -1;
}

template <class T>
__global__ void find_reach(DeviceCells cells, DeviceReach reach, int64_t* farthest) {
  const int64_t column = item_index() / kWarp;
  if (column >= cells.columns) return;
  const int64_t longest =
      min(reach.longest_steps != nullptr ? reach.longest_steps[column] : reach.longest_step, cells.rows);
  int64_t far = 0;
  int found = 0;
  each_sample<T>(
      cells, column, true, [&] { return far + longest + 1; },
      [&](int64_t distance) {
        if (distance - far > longest) return false;
        far = distance;
        return ++found < reach.samples;
      });
  const bool is_whole = found == min(int64_t{reach.samples}, cells.rows) && far == found - 1;
  if (!is_whole && threadIdx.x % kWarp == 0)
    atomicMax(word(farthest), max(far, int64_t{reach.rows_if_missing}));
}

// One channel of a filter's input, for mend_output(). It follows a run only as far as the filter reaches.
template <class T>
class FilterColumn {
 public:
  __device__ FilterColumn(const DeviceFirJob& job, int channel)
      : job_(job), values_(job.input.channel<T>(channel)) {}

  [[nodiscard]] __device__ bool has(int64_t row) const { return !isnan(value(row)); }
  __device__ void enter(int64_t row) {
    for (first_ = row; first_ > row - job_.shape.half + 1 && has(first_ - 1);) --first_;
    for (last_ = row; last_ < row + job_.shape.half && has(last_ + 1);) ++last_;
  }
  [[nodiscard]] __device__ int64_t first() const { return first_; }
  __device__ double operator[](int64_t row) const { return value(reflected<int>(row, first_, last_)); }

 private:
  [[nodiscard]] __device__ T value(int row) const { return values_[job_.input.row_offset(row)]; }

  const DeviceFirJob& job_;
  const T* values_;
  int first_ = 0;
  int last_ = 0;
};

// Adjacent threads take adjacent outputs of a channel, since those tend to be spoiled together.
template <class T>
__global__ void mend_outputs(const __grid_constant__ DeviceFirJob job, bool marks_gaps, int64_t* spoiled) {
  const FirShape& shape = job.shape;
  const int64_t row = item_index() / kFirBlock / shape.channels * kFirBlock + item_index() % kFirBlock;
  if (row >= shape.count) return;
  const auto channel = static_cast<int>(item_index() / kFirBlock % shape.channels);
  T& result = job.output.channel<T>(channel)[row * job.output.row_stride];
  if (isfinite(result)) return;
  FilterColumn<T> column(job, channel);
  if (mend_output(result, column, shape, static_cast<const T*>(job.weights), marks_gaps, row,
                  shape.positions.after(shape.skipped + row)))
    atomicAdd(word(spoiled), 1);
}

}  // namespace
}  // namespace cuda

void queue_mending(void* cuda_stream, const DeviceFirJob& job, bool marks_gaps, int64_t* spoiled) {
  cuda::launch_items(job.scalar == Scalar::f32 ? cuda::mend_outputs<float> : cuda::mend_outputs<double>,
                     cuda::divide_up(job.shape.count, kFirBlock) * kFirBlock * job.shape.channels,
                     cuda::CudaStream(cuda_stream), job, marks_gaps, spoiled);
}

void queue_search_for_missing(void* cuda_stream, const DeviceCells& cells, int64_t* flag) {
  const int64_t count = cells.rows * cells.columns * cells.parts;
  const auto search = [&]<class T>(const T* numbers) {
    cuda::launch_items(cuda::search_for_missing<T>, cuda::divide_up(count, cuda::kLoads),
                       cuda::CudaStream(cuda_stream), numbers, count, flag);
  };
  cells.scalar == Scalar::f32 ? search(static_cast<const float*>(cells.data))
                              : search(static_cast<const double*>(cells.data));
}

void queue_listing_of_samples(void* cuda_stream, const DeviceCells& cells, const int32_t* columns,
                              int64_t count, int most, int32_t* rows) {
  cuda::launch_items(cells.scalar == Scalar::f32 ? cuda::list_samples<float> : cuda::list_samples<double>,
                     count * cuda::kWarp, cuda::CudaStream(cuda_stream), cells, columns, count, most, rows);
}

void queue_reach(void* cuda_stream, const DeviceCells& cells, const DeviceReach& reach, int64_t* distance) {
  cuda::launch_items(cells.scalar == Scalar::f32 ? cuda::find_reach<float> : cuda::find_reach<double>,
                     cells.columns * cuda::kWarp, cuda::CudaStream(cuda_stream), cells, reach, distance);
}

}  // namespace sig
