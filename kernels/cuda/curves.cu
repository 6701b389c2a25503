#include "kernels/cuda/curves.h"

#include <algorithm>
#include <vector>

#include "kernels/cuda/reduction.cuh"

namespace sig::cuda {
namespace {

// The cells of a curve that one warp gathers.
constexpr int kTile = 512;
// Only the device knows how many curves are wanted, so the blocks are few and each takes many items.
constexpr int64_t kMostBlocks = 2048;
// The cells that are gathered at once, unless one curve has more. Each takes 16 bytes or more.
constexpr int64_t kMostCells = 1 << 25;

// A curve for the general path. Its steps are stored as bits, which sort like the positive doubles.
struct Entry {
  int64_t index;
  int64_t count;
  uint64_t shortest;
  uint64_t longest;
  bool is_falling;
};

// The gathered curves, in any order. Each has a slot with room for all of the view's knots.
template <class View>
struct Gathered {
  using Knot = typename View::Knot;

  View view;
  unsigned* wanted;
  Entry* entries;
  int* tile_counts;
  Knot* knots;
  double* values;
  double* moments;

  [[nodiscard]] __host__ __device__ int64_t tiles() const { return divide_up(view.knots, kTile); }
  [[nodiscard]] __device__ int64_t first_value(int64_t slot) const {
    return slot * view.knots * view.most_parts();
  }
  [[nodiscard]] __device__ Curve<Knot> curve(int64_t slot) const {
    return {knots + slot * view.knots,
            values + first_value(slot),
            moments + first_value(slot),
            entries[slot].count,
            view.longest_step(entries[slot].index),
            view.rule(entries[slot].index)};
  }

  // Calls body(slot, tile) with a whole warp.
  template <class Body>
  __device__ void each_tile(const Body& body) const {
    for (int64_t item = item_index() / kWarp; item < *wanted * tiles(); item += gridDim.x * (kBlock / kWarp))
      body(item / tiles(), item % tiles());
  }

  // Calls found(n, knot, value) for the n-th knot of the tile, in rising order. Returns their number.
  template <class Found>
  __device__ int each_knot(int64_t slot, int64_t tile, const Found& found) const {
    const int64_t index = entries[slot].index;
    const bool is_falling = entries[slot].is_falling;
    const unsigned lane = threadIdx.x % kWarp;
    int count = 0;
    for (int64_t first = tile * kTile; first < min((tile + 1) * kTile, view.knots); first += kWarp) {
      const int64_t i = first + lane;
      Knot knot{};
      Value value{};
      const bool is_knot =
          i < view.knots && view.read(index, is_falling ? view.knots - 1 - i : i, knot, value);
      const unsigned votes = __ballot_sync(~0U, is_knot);
      if (is_knot) found(count + __popc(votes & ((1U << lane) - 1)), knot, value);
      count += __popc(votes);
    }
    return count;
  }
};

template <class T, class Combine>
__device__ T across_warp(T own, const Combine& combine) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2)
    own = combine(own, __shfl_xor_sync(~0U, own, distance));
  return own;
}

__device__ uint64_t warp_sum(uint64_t own) {
  return across_warp(own, [](uint64_t a, uint64_t b) { return a + b; });
}

__device__ uint64_t warp_max(uint64_t own) {
  return across_warp(own, [](uint64_t a, uint64_t b) { return max(a, b); });
}

template <class View>
__global__ void mark_batches(View view, const uint8_t* flags, int64_t batch_curves, uint8_t* has_work) {
  if (item_index() < view.curves && view.is_wanted(item_index(), flags))
    has_work[item_index() / batch_curves] = 1;
}

template <class View>
__global__ void list_wanted(Gathered<View> all, const uint8_t* flags, int64_t first, int64_t end) {
  const int64_t index = first + item_index();
  if (index < end && all.view.is_wanted(index, flags))
    all.entries[atomicAdd(all.wanted, 1)] = {index, 0, UINT64_MAX, 0, all.view.is_falling(index)};
}

template <class View>
__global__ void count_knots(Gathered<View> all) {
  all.each_tile([&](int64_t slot, int64_t tile) {
    const int count = all.each_knot(slot, tile, [](int, auto, const Value&) {});
    if (threadIdx.x % kWarp == 0) all.tile_counts[slot * all.tiles() + tile] = count;
  });
}

template <class View>
__global__ void gather_knots(Gathered<View> all) {
  all.each_tile([&](int64_t slot, int64_t tile) {
    int64_t before = 0;
    for (int64_t other = threadIdx.x % kWarp; other < tile; other += kWarp)
      before += all.tile_counts[slot * all.tiles() + other];
    before = static_cast<int64_t>(warp_sum(before));
    const int parts = all.view.rule(all.entries[slot].index).parts;
    const int count = all.each_knot(slot, tile, [&](int n, auto knot, const Value& value) {
      all.knots[slot * all.view.knots + before + n] = knot;
#pragma unroll
      for (int p = 0; p < kMostParts; ++p) {
        if (p < parts) all.values[all.first_value(slot) + (before + n) * parts + p] = value.part[p];
      }
    });
    if (threadIdx.x % kWarp == 0 && tile + 1 == all.tiles()) all.entries[slot].count = before + count;
  });
}

// Finds knots out of order, and each curve's shortest and longest step.
template <class View>
__global__ void inspect_knots(Gathered<View> all, JobStats* job_stats) {
  all.each_tile([&](int64_t slot, int64_t tile) {
    const auto curve = all.curve(slot);
    uint64_t shortest = UINT64_MAX;
    uint64_t longest = 0;
    bool is_disordered = false;
    for (int64_t i = tile * kTile + threadIdx.x % kWarp; i < min((tile + 1) * kTile, curve.count);
         i += kWarp) {
      is_disordered |= !is_in_order(curve.knots, i);
      if (!(curve(i) > 0)) continue;
      shortest = min(shortest, static_cast<uint64_t>(__double_as_longlong(curve(i))));
      longest = max(longest, static_cast<uint64_t>(__double_as_longlong(curve(i))));
    }
    is_disordered = __any_sync(~0U, is_disordered) != 0;
    shortest = ~warp_max(~shortest);
    longest = warp_max(longest);
    if (threadIdx.x % kWarp != 0) return;
    Entry& entry = all.entries[slot];
    if (is_disordered) atomicMin(word(job_stats->first_disordered), entry.index);
    atomicMin(word(entry.shortest), shortest);
    atomicMax(word(entry.longest), longest);
  });
}

// The slots are solved as one signal with a gap after each, so short curves share a block.
template <class View>
__global__ void __launch_bounds__(kReductionThreads) solve_splines(Gathered<View> all, Ends ends, int parts) {
  const int64_t knots = all.view.knots;
  const int64_t total = *all.wanted * knots;
  const auto step = [&](int64_t k) {
    if (k < 0 || k >= total) return 0.0;
    const auto curve = all.curve(k / knots);
    return curve.rule.method == Method::spline ? curve(k % knots) : 0;
  };
  const auto place = [&](int64_t k) -> int64_t {
    if (k < 0 || k >= total) return -1;
    const auto curve = all.curve(k / knots);
    const bool is_knot = curve.rule.method == Method::spline && k % knots < curve.count;
    return is_knot ? all.first_value(k / knots) + k % knots * parts : -1;
  };
  for (int64_t tile = blockIdx.x; tile * reduction_knots(View::kStages) < total; tile += gridDim.x)
    solve_tile<View::kStages>(step, place, ends, tile, all.values, all.moments, 0, parts);
}

template <class View>
__global__ void __launch_bounds__(kBlock) answer_queries(Gathered<View> all, JobStats* job_stats) {
  const View& view = all.view;
  JobStats own;
  for (int64_t item = item_index(); item < *all.wanted * view.queries; item += gridDim.x * kBlock) {
    const int64_t slot = item / view.queries;
    const int64_t j = item - slot * view.queries;
    const Entry entry = all.entries[slot];
    const auto curve = all.curve(slot);
    int64_t k = -1;
    const Answer answer = view.evaluate(curve, entry.index, j, k);
    own.spoiled += answer.is_spoiled<typename View::Sample>(curve.rule) ? 1 : 0;
    own.outside += answer.is_outside ? 1 : 0;
    own.bridge.word = max(own.bridge.word, Bridge::of(answer.step, entry.index).word);
    if (j == 0 && curve.rule.method == Method::spline &&
        __longlong_as_double(entry.longest) / kMostStepRatio > __longlong_as_double(entry.shortest))
      atomicAdd(word(job_stats->uneven), 1);
  }
  own.spoiled = warp_sum(own.spoiled);
  own.outside = warp_sum(own.outside);
  own.bridge.word = warp_max(own.bridge.word);
  if (threadIdx.x % kWarp != 0) return;
  if (own.spoiled > 0) atomicAdd(word(job_stats->spoiled), own.spoiled);
  if (own.outside > 0) atomicAdd(word(job_stats->outside), own.outside);
  raise_bridge(*job_stats, own.bridge);
}

// What all splines of a view have in common.
template <class T, class Knot>
Rule spline_rule(const RowsView<T, Knot>& view) {
  return view.row_rule;
}

template <class T>
Rule spline_rule(const ColumnsView<T>& view) {
  return {Method::spline, view.rules.ends, Outside::missing, view.rules.tracks.parts};
}

template <class T, class Knot>
bool has_own_knots(const RowsView<T, Knot>& view) {
  return view.shared_knots == nullptr;
}

template <class T>
bool has_own_knots(const ColumnsView<T>& /*view*/) {
  return false;
}

int64_t blocks_for(int64_t items, int64_t per_block) {
  return std::min(divide_up(items, per_block), kMostBlocks);
}

}  // namespace

template <class View>
void DeviceCurves::run(const CudaStream& queue, const View& view, const uint8_t* flags, JobStats* job_stats) {
  const int64_t most = std::max<int64_t>(kMostCells / std::max<int64_t>(view.knots, 8), 1);
  std::vector<uint8_t> has_work(divide_up(view.curves, most), 1);
  // One wait takes less time than the kernels of several empty batches.
  if (has_work.size() > 1) {
    auto* marks = wanted_.reserve<uint8_t>(has_work.size());
    queue.clear(marks, has_work.size());
    launch_items(mark_batches<View>, view.curves, queue, view, flags, most, marks);
    queue.copy(has_work.data(), marks, has_work.size());
    queue.wait();
  }
  for (int64_t first = 0; first < view.curves; first += most) {
    if (has_work[first / most] != 0)
      run_some(queue, view, first, std::min(most, view.curves - first), flags, job_stats);
  }
}

template <class View>
void DeviceCurves::run_some(const CudaStream& queue, const View& view, int64_t first, int64_t count,
                            const uint8_t* flags, JobStats* job_stats) {
  const int64_t cells = count * view.knots;
  const int64_t tiles = count * divide_up(view.knots, kTile);
  const Gathered<View> all{view,
                           wanted_.reserve<unsigned>(1),
                           entries_.reserve<Entry>(count),
                           tile_counts_.reserve<int>(tiles),
                           knots_.reserve<typename View::Knot>(cells),
                           values_.reserve<double>(cells * view.most_parts()),
                           view.has_spline() ? moments_.reserve<double>(cells * view.most_parts()) : nullptr};
  queue.clear(all.wanted, sizeof(unsigned));
  launch_items(list_wanted<View>, count, queue, all, flags, first, first + count);
  const int64_t tile_blocks = blocks_for(tiles, kBlock / kWarp);
  if (all.tiles() > 1) launch(count_knots<View>, tile_blocks, kBlock, 0, queue, all);
  launch(gather_knots<View>, tile_blocks, kBlock, 0, queue, all);
  if (view.has_spline() || has_own_knots(view))
    launch(inspect_knots<View>, tile_blocks, kBlock, 0, queue, all, job_stats);
  if (view.has_spline()) {
    const Rule rule = spline_rule(view);
    launch(solve_splines<View>, blocks_for(cells, reduction_knots(View::kStages)), kReductionThreads, 0,
           queue, all, rule.ends, rule.parts);
  }
  launch(answer_queries<View>, blocks_for(count * view.queries, kBlock), kBlock, 0, queue, all, job_stats);
}

template void DeviceCurves::run(const CudaStream&, const RowsView<float>&, const uint8_t*, JobStats*);
template void DeviceCurves::run(const CudaStream&, const RowsView<double>&, const uint8_t*, JobStats*);
template void DeviceCurves::run(const CudaStream&, const RowsView<double, LongKnot>&, const uint8_t*,
                                JobStats*);
template void DeviceCurves::run(const CudaStream&, const ColumnsView<float>&, const uint8_t*, JobStats*);
template void DeviceCurves::run(const CudaStream&, const ColumnsView<double>&, const uint8_t*, JobStats*);

}  // namespace sig::cuda
