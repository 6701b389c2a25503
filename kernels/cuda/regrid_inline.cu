// Straight lines through rows that hold their own knots.

#include <algorithm>
#include <limits>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/regrid_kernels.h"

namespace sig::cuda {
namespace {

constexpr int kLoads = 8;

// Whether a row's knots are monotonic, with steps that T can safely divide by, and no value is missing.
// Threads share the row: each checks the knots `first`, `first` + `stride` and so on.
template <class T>
__device__ bool is_plain(const T* row, int knots, int first, int stride) {
  constexpr T kLeast = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
  const T sign = row[0] > row[knots - 1] ? -1 : 1;
  bool is_good = true;
  for (int i = first; i + 1 < knots; i += stride) {
    const T step = sign * (row[i + 1] - row[i]);
    is_good &= step >= kLeast && step <= 1 / kLeast && !isnan(row[knots + i]);
  }
  return is_good && !isnan(row[2 * knots - 1]);
}

// Interpolates one query. `x` points to the lower knot of its interval, or of the nearest interval.
template <class T>
__device__ T draw(const T* x, int direction, int knots, const Probe<T>& query, Outside outside, int& state) {
  const T from = x[0];
  const T to = x[direction];
  const T value = x[knots];
  const T next = x[knots + direction];
  const bool is_below = query.high < from;
  const T line = fma((query.high - from + query.low) / (to - from), next - value, value);
  if (!is_below && query.high < to) {
    if (!isfinite(line)) atomicOr(&state, INT_MIN);
    return line;
  }
  if (query.high == to && query.low == 0) return next;
  atomicAdd(&state, 1);
  if (outside == Outside::hold) return is_below ? value : next;
  if (outside != Outside::extrapolate) return outside == Outside::zero ? 0 : NAN;
  if (!isfinite(line)) atomicOr(&state, INT_MIN);
  return line;
}

// A thread searches two rows for one query. The queries are sorted, so the threads of a warp read the same
// knots or neighbouring ones; their results pass through shared memory to leave in the grid's order.
template <class T>
__global__ void __launch_bounds__(kBlock) block_per_rows(RowsView<T> view, const Probe<T>* probes,
                                                         int block_rows, Flags flags, JobStats* job_stats) {
  extern __shared__ uint4 shared[];
  const int me = threadIdx.x;
  const auto knots = static_cast<int>(view.knots);
  const auto queries = static_cast<int>(view.queries);
  const int64_t first_row = int64_t{blockIdx.x} * block_rows;
  const auto rows = static_cast<int>(min(view.curves - first_row, int64_t{block_rows}));
  T* cells = reinterpret_cast<T*>(shared);
  T* results = cells + block_rows * 2 * knots;
  // For each row, the number of queries outside the knots; negative if the row needs the general path.
  int* states = reinterpret_cast<int*>(results + block_rows * queries);

  const T* in = view.input + first_row * 2 * knots;
  for (int first = me; first < rows * 2 * knots; first += kLoads * kBlock) {
    T loaded[kLoads];
#pragma unroll
    for (int n = 0; n < kLoads; ++n) {
      if (first + n * kBlock < rows * 2 * knots) loaded[n] = in[first + n * kBlock];
    }
#pragma unroll
    for (int n = 0; n < kLoads; ++n) {
      if (first + n * kBlock < rows * 2 * knots) cells[first + n * kBlock] = loaded[n];
    }
  }
  for (int row = me; row < rows; row += kBlock) states[row] = 0;
  __syncthreads();

  // The number of threads that share one row.
  const int across = kBlock / min(block_rows, kBlock);
  for (int row = me / across; row < rows; row += kBlock / across) {
    if (!is_plain(cells + row * 2 * knots, knots, me % across, across)) atomicOr(states + row, INT_MIN);
  }
  const int width = min(2 * across, kBlock);
  for (int row = me / width * 2; row < rows; row += kBlock / width * 2) {
    const T* starts[2];
    int directions[2];
    for (int r = 0; r < 2; ++r) {
      const T* x = cells + min(row + r, rows - 1) * 2 * knots;
      directions[r] = x[0] > x[knots - 1] ? -1 : 1;
      starts[r] = directions[r] > 0 ? x : x + knots - 1;
    }
    for (int j = me % width; j < queries; j += width) {
      const Probe<T> query = probes[j];
      const T* x[2] = {starts[0], starts[1]};
      for (unsigned count = knots - 1; count > 1; count -= count / 2) {
        for (int r = 0; r < 2; ++r) {
          const T* middle = x[r] + directions[r] * static_cast<int>(count / 2);
          if (*middle <= query.high) x[r] = middle;
        }
      }
      for (int r = 0; r < 2 && row + r < rows; ++r) {
        results[(row + r) * queries + query.column] =
            draw(x[r], directions[r], knots, query, view.row_rule.outside, states[row + r]);
      }
    }
  }
  __syncthreads();

  T* out = view.output + first_row * queries;
  for (int i = me; i < rows * queries; i += kBlock) out[i] = results[i];
  int outside = 0;
  for (int row = me; row < rows; row += kBlock) {
    if (states[row] < 0) raise(flags, first_row + row);
    outside += max(states[row], 0);
  }
  if (outside > 0) atomicAdd(word(job_stats->outside), outside);
}

}  // namespace

template <class T>
void regrid_inline(const CudaStream& queue, const RowsView<T>& view, const Probe<T>* probes,
                   const Flags& flags, JobStats* job_stats) {
  const size_t row_bytes = inline_row_bytes<T>(view.knots, view.queries);
  int rows = 2;
  while (2 * rows * row_bytes <= kInlineBytes / 2) rows *= 2;
  launch(block_per_rows<T>, divide_up(view.curves, rows), kBlock, rows * row_bytes, queue, view, probes, rows,
         flags, job_stats);
}

template void regrid_inline(const CudaStream&, const RowsView<float>&, const Probe<float>*, const Flags&,
                            JobStats*);
template void regrid_inline(const CudaStream&, const RowsView<double>&, const Probe<double>*, const Flags&,
                            JobStats*);

}  // namespace sig::cuda
