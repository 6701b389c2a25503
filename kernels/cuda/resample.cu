#include "kernels/cuda/resample.h"

#include <algorithm>

#include "kernels/cuda/reduction.cuh"

namespace sig::cuda {
namespace {

// A block takes a *group* of queries. They are sorted, so its search stays between two precomputed `bounds`.
constexpr int kThreadQueries = 4;
constexpr int kGroup = kBlock * kThreadQueries;

// With at most this many channels, the thread that locates a query also interpolates it linearly.
constexpr int kFewChannels = 4;
// With at least this many channels, an f32 spline goes down the channels in one pass: see run_down().
constexpr int kManyChannels = 96;

template <class T>
__global__ void thread_per_group(ColumnsView<T> view, int* bounds) {
  const int64_t group = item_index();
  if (group > divide_up(view.queries, kGroup)) return;
  const int64_t whole = view.query(min(group * kGroup, view.queries - 1)).whole;
  bounds[group] = static_cast<int>(last_not_above(view.row_knots.times, view.knots, whole));
}

// The last of `count` knots that is not above each query, for all of a thread's queries side by side.
__device__ void search(const int64_t* knots, int count, const Position<int64_t> (&queries)[kThreadQueries],
                       int (&found)[kThreadQueries]) {
  for (; count > 1; count -= count / 2) {
#pragma unroll
    for (int n = 0; n < kThreadQueries; ++n)
      found[n] += knots[found[n] + count / 2] <= queries[n].whole ? count / 2 : 0;
  }
}

template <class T>
__device__ RowTap<T> tap_of(const ColumnsView<T>& view, int k, Position<int64_t> query, bool is_spline) {
  const double past = query.past(view.row_knots[k]);
  const double t = past == 0 ? 0 : past / view(k);
  Bend bend;
  if (is_spline && t != 0) {
    const bool is_inner = k >= kEndKnots && k + kEndKnots < view.knots;
    bend = is_inner ? inner_bend(view(k - 1), view(k), view(k + 1), t)
                    : spline_bend(view, k, t, view.rules.ends);
  }
  return {static_cast<uint32_t>(k) * 4 + 1 + bend.shift, static_cast<T>(t), static_cast<T>(bend.first),
          static_cast<T>(bend.second)};
}

template <class T>
__device__ T line_at(const ColumnsView<T>& view, const RowTap<T>& tap, int64_t channel) {
  const T* row = view.input + tap.knot() * view.channels() + channel;
  // A query on a knot does not touch the next row, which may not have come yet.
  const T value = __ldg(row);
  return fma(tap.t, __ldg(row + (tap.t == 0 ? 0 : view.channels())) - value, value);
}

// Locates a group of queries and writes their taps or, with kDraws, their linear results. `bounds` is null if
// there is only one group, or the knots are row numbers.
template <class T, bool kDraws>
__global__ void __launch_bounds__(kBlock)
    block_per_group(ColumnsView<T> view, const int* bounds, RowTap<T>* taps, Flags flags) {
  __shared__ int64_t near[kGroup];
  const int64_t first = int64_t{blockIdx.x} * kGroup + threadIdx.x;
  const int low = bounds != nullptr ? bounds[blockIdx.x] : 0;
  const int count = bounds != nullptr ? bounds[blockIdx.x + 1] - low + 1 : static_cast<int>(view.knots);
  const int64_t* times = view.row_knots.times;
  for (int i = threadIdx.x; times != nullptr && count <= kGroup && i < count; i += kBlock)
    near[i] = times[low + i];
  Position<int64_t> queries[kThreadQueries];
  int found[kThreadQueries];
#pragma unroll
  for (int n = 0; n < kThreadQueries; ++n) {
    queries[n] = view.query(min(first + n * kBlock, view.queries - 1));
    found[n] = times != nullptr ? 0 : static_cast<int>(queries[n].whole - view.row_knots.first);
  }
  __syncthreads();
  if (times != nullptr && count <= kGroup) search(near, count, queries, found);
  if (times != nullptr && count > kGroup) search(times + low, count, queries, found);

  RowTap<T> own[kThreadQueries];
#pragma unroll
  for (int n = 0; n < kThreadQueries; ++n) {
    own[n] = tap_of(view, low + found[n], queries[n], !kDraws && view.fast_method() == Method::spline);
    if (!kDraws && first + n * kBlock < view.queries) taps[first + n * kBlock] = own[n];
  }
  for (int channel = 0; kDraws && channel < view.channels(); ++channel) {
    T results[kThreadQueries];
#pragma unroll
    for (int n = 0; n < kThreadQueries; ++n) results[n] = line_at(view, own[n], channel);
#pragma unroll
    for (int n = 0; n < kThreadQueries; ++n) {
      if (first + n * kBlock >= view.queries) break;
      view.output[(first + n * kBlock) * view.channels() + channel] = results[n];
      if (!isfinite(results[n])) raise(flags, channel);
    }
  }
}

template <class T>
__global__ void __launch_bounds__(kReductionThreads)
    thread_per_knot(ColumnsView<T> view, T* moments, unsigned bands, int64_t band_channels) {
  const int64_t first_channel = blockIdx.x % bands * band_channels;
  const auto place = [&](int64_t knot) { return knot < view.knots ? knot * view.channels() : -1; };
  solve_tile<kReductionStages<T>>(view, place, view.rules.ends, blockIdx.x / bands, view.input, moments,
                                  first_channel, min(first_channel + band_channels, view.channels()));
}

// `moments` is null for straight lines.
template <class T>
__global__ void thread_per_cell(ColumnsView<T> view, const RowTap<T>* taps, const T* moments, Flags flags) {
  const int64_t cell = item_index();
  const int64_t channels = view.channels();
  if (cell >= view.queries * channels) return;
  const int64_t j = cell / channels;
  const int64_t channel = cell - j * channels;
  const RowTap<T> tap = taps[j];
  T result = line_at(view, tap, channel);
  if (moments != nullptr) {
    const T* moment = moments + tap.moment() * channels + channel;
    result = fma(tap.second, moment[tap.moment() + 1 < view.knots ? channels : 0],
                 fma(tap.first, moment[0], result));
  }
  view.output[cell] = result;
  if (!isfinite(result)) raise(flags, channel);
}

template <class T>
void solve(const CudaStream& queue, const ColumnsView<T>& view, T* moments) {
  // A block makes its weights once for a band of channels, so bands are as wide as possible while there are
  // still enough blocks to fill the GPU.
  constexpr int64_t kEnoughBlocks = 1024;
  const int64_t tiles = divide_up(view.knots, reduction_knots(kReductionStages<T>));
  const int64_t sectors = divide_up(view.channels(), kReductionChannels<T>);
  const int64_t band_channels = divide_up(sectors, divide_up(kEnoughBlocks, tiles)) * kReductionChannels<T>;
  const auto bands = static_cast<unsigned>(divide_up(view.channels(), band_channels));
  launch(thread_per_knot<T>, tiles * bands, kReductionThreads, 0, queue, view, moments, bands, band_channels);
}

}  // namespace

// The kernels round differently, so the choice of kernel must not depend on how the stream is split.
template <class T>
void DeviceResample::run(const CudaStream& queue, const ColumnsView<T>& view, const Flags& flags) {
  const bool is_spline = view.fast_method() == Method::spline;
  const int64_t groups = divide_up(view.queries, kGroup);
  int* bounds = groups > 1 && view.row_knots.times != nullptr ? bounds_.reserve<int>(groups + 1) : nullptr;
  if (bounds != nullptr) launch_items(thread_per_group<T>, groups + 1, queue, view, bounds);
  if (!is_spline && view.channels() <= kFewChannels)
    return launch(block_per_group<T, true>, groups, kBlock, 0, queue, view, bounds, nullptr, flags);

  auto* taps = taps_.reserve<RowTap<T>>(view.queries + 1);
  launch(block_per_group<T, false>, groups, kBlock, 0, queue, view, bounds, taps, flags);
  if constexpr (std::is_same_v<T, float>) {
    if (is_spline && view.channels() >= kManyChannels) return run_down(queue, view, taps, flags);
  }
  T* moments = is_spline ? spline_.reserve<T>(view.knots * view.channels()) : nullptr;
  if (is_spline) solve(queue, view, moments);
  launch_items(thread_per_cell<T>, view.queries * view.channels(), queue, view, taps, moments, flags);
}

template void DeviceResample::run(const CudaStream&, const ColumnsView<float>&, const Flags&);
template void DeviceResample::run(const CudaStream&, const ColumnsView<double>&, const Flags&);

}  // namespace sig::cuda
