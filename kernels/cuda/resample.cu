#include "kernels/cuda/resample.h"

#include <algorithm>

#include "kernels/cuda/reduction.cuh"
#include "kernels/plan/regrid_plan.h"

namespace sig::cuda {
namespace {

// The plan is made here too, a thread for each output row: for few columns it is most of the work.
template <class T>
__global__ void thread_per_query(ColumnsView<T> view, Tap<T>* taps, BendTap<T>* bends) {
  const int64_t j = item_index();
  if (j >= view.queries) return;
  const Position<int64_t> query = view.query(j);
  const RowKnots& x = view.row_knots;
  const int64_t k =
      x.times == nullptr ? query.whole - x.first : last_not_above(x.times, view.knots, query.whole);
  const double past = query.past(x[k]);
  const double t = past == 0 ? 0 : past / view(k);
  taps[j] = {static_cast<int32_t>(k), static_cast<T>(t)};
  if (bends == nullptr) return;
  const Bend bend = t == 0 ? Bend{} : spline_bend(view, k, t, view.rules.ends);
  bends[j] = {static_cast<int32_t>(k + bend.shift), static_cast<T>(bend.first), static_cast<T>(bend.second)};
}

template <class T>
__global__ void __launch_bounds__(kReductionThreads)
    thread_per_knot(ColumnsView<T> view, T* moments, unsigned bands, int64_t band_lanes) {
  const int64_t first_lane = blockIdx.x % bands * band_lanes;
  solve_tile<kReductionStages<T>>(view, view.knots, view.rules.ends, blockIdx.x / bands, view.input, moments,
                                  view.lanes(), first_lane, min(first_lane + band_lanes, view.lanes()));
}

template <class T>
__global__ void thread_per_cell(ColumnsView<T> view, const Tap<T>* taps, const BendTap<T>* bends,
                                const T* moments, Flags flags) {
  const int64_t cell = item_index();
  const int64_t lanes = view.lanes();
  if (cell >= view.queries * lanes) return;
  const int64_t j = cell / lanes;
  const int64_t lane = cell - j * lanes;
  const Tap<T> tap = taps[j];
  const T* row = view.input + tap.knot * lanes + lane;
  // A query on a knot does not touch the next row, which may not have come yet.
  const int64_t next = tap.t == 0 ? 0 : lanes;
  T result = fma(tap.t, row[next] - row[0], row[0]);
  if (bends != nullptr) {
    const BendTap<T> bend = bends[j];
    const T* moment = moments + bend.moment * lanes + lane;
    result = fma(bend.second, moment[bend.moment + 1 < view.knots ? lanes : 0],
                 fma(bend.first, moment[0], result));
  }
  view.output[cell] = result;
  if (!isfinite(result)) raise(flags, lane);
}

}  // namespace

template <class T>
void DeviceResample::run(const Queue& queue, const ColumnsView<T>& view, const Flags& flags) {
  const bool is_spline = view.fast_method() == Method::spline;
  auto* taps = taps_.reserve<Tap<T>>(view.queries);
  auto* bends = is_spline ? bends_.reserve<BendTap<T>>(view.queries) : nullptr;
  T* moments = is_spline ? moments_.reserve<T>(view.knots * view.lanes()) : nullptr;
  launch_items(thread_per_query<T>, view.queries, queue, view, taps, bends);
  if (is_spline) {
    // A block makes its weights once for a band of lanes. Bands are as wide as still leaves blocks for the
    // whole GPU.
    constexpr int64_t kEnoughBlocks = 1024;
    const int64_t tiles = divide_up(view.knots, reduction_knots(kReductionStages<T>));
    const int64_t sectors = divide_up(view.lanes(), kReductionLanes<T>);
    const int64_t band_lanes = divide_up(sectors, divide_up(kEnoughBlocks, tiles)) * kReductionLanes<T>;
    const auto bands = static_cast<unsigned>(divide_up(view.lanes(), band_lanes));
    launch(thread_per_knot<T>, tiles * bands, kReductionThreads, 0, queue, view, moments, bands, band_lanes);
  }
  launch_items(thread_per_cell<T>, view.queries * view.lanes(), queue, view, taps, bends, moments, flags);
}

template void DeviceResample::run(const Queue&, const ColumnsView<float>&, const Flags&);
template void DeviceResample::run(const Queue&, const ColumnsView<double>&, const Flags&);

}  // namespace sig::cuda
