#include "kernels/cuda/curves.h"

#include <algorithm>

#include "kernels/cuda/reduction.cuh"

namespace sig::cuda {
namespace {

constexpr int kWarp = 32;
constexpr int kMostThreads = 1024;

// The gathered curves. Each has room for all of the view's knots.
template <class View>
struct Gathered {
  using Knot = typename View::Knot;

  View view;
  const uint8_t* flags;
  int64_t* counts;
  Knot* knots;
  double* values;
  double* moments;

  __device__ int64_t first_value(int64_t index) const { return index * view.knots * view.most_parts(); }
  __device__ Curve<Knot> curve(int64_t index) const {
    return {knots + index * view.knots,   values + first_value(index),
            moments + first_value(index), counts[index],
            view.longest_step(),          view.rule(index)};
  }
};

// Packs the cells that a curve has, in rising order.
template <class View>
__global__ void __launch_bounds__(kMostThreads) block_per_curve(Gathered<View> all, Tally* tally) {
  __shared__ int warp_counts[kMostThreads / kWarp];
  const View& view = all.view;
  const int64_t index = blockIdx.x;
  if (!view.is_wanted(index, all.flags)) return;
  const int parts = view.rule(index).parts;
  const bool is_falling = view.is_falling(index);
  auto* knots = all.knots + index * view.knots;
  double* values = all.values + all.first_value(index);
  const unsigned warp = threadIdx.x / kWarp;
  const unsigned lane = threadIdx.x % kWarp;

  int64_t count = 0;
  for (int64_t first = 0; first < view.knots; first += blockDim.x) {
    const int64_t i = first + threadIdx.x;
    typename View::Knot knot{};
    Value value{};
    const bool is_knot = i < view.knots && view.read(index, is_falling ? view.knots - 1 - i : i, knot, value);
    const unsigned votes = __ballot_sync(~0U, is_knot);
    if (lane == 0) warp_counts[warp] = __popc(votes);
    __syncthreads();
    int64_t place = count + __popc(votes & ((1U << lane) - 1));
    for (unsigned other = 0; other < blockDim.x / kWarp; ++other) {
      place += other < warp ? warp_counts[other] : 0;
      count += warp_counts[other];
    }
    if (is_knot) {
      knots[place] = knot;
      for (int p = 0; p < parts; ++p) values[place * parts + p] = value.part[p];
    }
    __syncthreads();
  }

  // Positive doubles are in the order of their bits.
  __shared__ unsigned long long shortest;
  __shared__ unsigned long long longest;
  if (threadIdx.x == 0) {
    shortest = __double_as_longlong(DBL_MAX);
    longest = 0;
    all.counts[index] = count;
  }
  __syncthreads();
  const auto curve = all.curve(index);
  bool is_disordered = false;
  double own_shortest = DBL_MAX;
  double own_longest = 0;
  for (int64_t i = threadIdx.x; i < count; i += blockDim.x) {
    is_disordered |= !is_in_order(knots, i);
    if (curve(i) > 0) own_shortest = fmin(own_shortest, curve(i));
    own_longest = fmax(own_longest, curve(i));
  }
  if (curve.rule.method == Method::spline) {
    atomicMin(&shortest, static_cast<unsigned long long>(__double_as_longlong(own_shortest)));
    atomicMax(&longest, static_cast<unsigned long long>(__double_as_longlong(own_longest)));
  }
  is_disordered = __syncthreads_or(is_disordered) != 0;
  if (threadIdx.x != 0) return;
  if (is_disordered) {
    all.counts[index] = 0;
    atomicMin(word(tally->first_disordered), static_cast<unsigned long long>(index));
  } else if (__longlong_as_double(longest) / kMostStepRatio > __longlong_as_double(shortest)) {
    atomicAdd(word(tally->uneven), 1);
  }
}

template <class View>
__global__ void __launch_bounds__(kReductionThreads) thread_per_knot(Gathered<View> all, unsigned tiles) {
  const int64_t index = blockIdx.x / tiles;
  const int64_t tile = blockIdx.x % tiles;
  const Rule rule = all.view.rule(index);
  if (rule.method != Method::spline || !all.view.is_wanted(index, all.flags)) return;
  const auto curve = all.curve(index);
  if (tile * reduction_knots(View::kStages) >= curve.count) return;
  solve_tile<View::kStages>(curve, curve.count, rule.ends, tile, curve.values,
                            all.moments + all.first_value(index), rule.parts, 0, rule.parts);
}

template <class View>
__global__ void thread_per_query(Gathered<View> all, Tally* tally) {
  const View& view = all.view;
  const int64_t index = item_index() / view.queries;
  const int64_t j = item_index() % view.queries;
  Answer answer{};
  bool is_spoiled = false;
  if (index < view.curves && view.is_wanted(index, all.flags)) {
    int64_t k = -1;
    answer = view.work_out(all.curve(index), index, j, k);
    is_spoiled = answer.is_spoiled<typename View::Sample>(view.rule(index));
    // Few threads get past the test.
    const uint64_t bridge = Bridge::of(answer.step, index).word;
    if (bridge > *static_cast<volatile uint64_t*>(&tally->bridge.word))
      atomicMax(word(tally->bridge.word), bridge);
  }
  const int spoiled = __syncthreads_count(is_spoiled);
  if (threadIdx.x == 0 && spoiled > 0) atomicAdd(word(tally->spoiled), spoiled);
  const int outside = __syncthreads_count(answer.is_outside);
  if (threadIdx.x == 0 && outside > 0) atomicAdd(word(tally->outside), outside);
}

}  // namespace

template <class View>
void DeviceCurves::run(const Queue& queue, const View& view, const uint8_t* flags, Tally* tally) {
  const int64_t cells = view.curves * view.knots;
  const Gathered<View> all{view,
                           flags,
                           counts_.reserve<int64_t>(view.curves),
                           knots_.reserve<typename View::Knot>(cells),
                           values_.reserve<double>(cells * view.most_parts()),
                           view.has_spline() ? moments_.reserve<double>(cells * view.most_parts()) : nullptr};
  const auto threads =
      static_cast<unsigned>(std::min<int64_t>(divide_up(view.knots, kWarp) * kWarp, kMostThreads));
  launch(block_per_curve<View>, view.curves, threads, 0, queue, all, tally);
  if (view.has_spline()) {
    const auto tiles = static_cast<unsigned>(divide_up(view.knots, reduction_knots(View::kStages)));
    launch(thread_per_knot<View>, view.curves * tiles, kReductionThreads, 0, queue, all, tiles);
  }
  launch_items(thread_per_query<View>, view.curves * view.queries, queue, all, tally);
}

template void DeviceCurves::run(const Queue&, const RowsView<float>&, const uint8_t*, Tally*);
template void DeviceCurves::run(const Queue&, const RowsView<double>&, const uint8_t*, Tally*);
template void DeviceCurves::run(const Queue&, const ColumnsView<float>&, const uint8_t*, Tally*);
template void DeviceCurves::run(const Queue&, const ColumnsView<double>&, const uint8_t*, Tally*);

}  // namespace sig::cuda
