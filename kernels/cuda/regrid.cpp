#include "kernels/cuda/regrid.h"

#include <algorithm>
#include <limits>

#include "kernels/cuda/regrid_kernels.h"

namespace sig::cuda {

DeviceRegrid::DeviceRegrid(std::shared_ptr<const RegridPlan> plan, Scalar scalar) : plan_(std::move(plan)) {
  const CudaStream queue;
  knots_.assign(plan_->knots(), queue);
  grid_.assign(plan_->queries(), queue);
  if (plan_->has_weights())
    scalar == Scalar::f32 ? upload_weights<float>(queue) : upload_weights<double>(queue);
  if (plan_->knots().empty())
    scalar == Scalar::f32 ? upload_probes<float>(queue) : upload_probes<double>(queue);
  queue.wait();
}

template <class T>
void DeviceRegrid::upload_probes(const CudaStream& queue) {
  const std::vector<double>& grid = plan_->grid();
  if (plan_->rule().method != Method::linear || plan_->rule().parts != 1 || plan_->knot_count() < 2 ||
      2 * inline_row_bytes<T>(plan_->knot_count(), std::ssize(grid)) > kInlineBytes ||
      std::ranges::any_of(grid,
                          [](double point) { return std::abs(point) >= std::numeric_limits<T>::max(); }))
    return;
  std::vector<Probe<T>> probes;
  for (const double point : grid) {
    T high = static_cast<T>(point);
    if (high > point) high = std::nextafter(high, -std::numeric_limits<T>::max());
    const T least = high < point ? std::numeric_limits<T>::denorm_min() : 0;
    probes.push_back(
        {high, std::max(static_cast<T>(point - high), least), static_cast<int32_t>(probes.size())});
  }
  std::ranges::sort(probes, {}, &Probe<T>::high);
  probes_.assign(probes, queue);
  queue.wait();
}

template <class T>
void DeviceRegrid::upload_weights(const CudaStream& queue) {
  order_.assign(plan_->order(), queue);
  taps_.assign(plan_->weights<T>().taps, queue);
  has_missing_taps_ = std::ranges::count(plan_->weights<T>().taps, kMissingTap, &Tap<T>::knot) > 0;
  if (plan_->rule().method != Method::spline) return;
  bends_.assign(plan_->weights<T>().bends, queue);
  sweeps_.assign(plan_->weights<T>().sweeps, queue);
  const std::vector<Tile> tiles = plan_->tiles(kTileKnots);
  tile_count_ = static_cast<unsigned>(tiles.size());
  for (const Tile& tile : tiles) tile_size_ = std::max({tile_size_, tile.knots, tile.taps});
  tiles_.assign(tiles, queue);
  queue.wait();
}

template <class T>
void DeviceRegrid::run(const CudaStream& queue, const RowsView<T>& view, const Flags& flags,
                       JobStats* job_stats) const {
  if (probes_.size() > 0) return regrid_inline(queue, view, probes_.get<Probe<T>>(), flags, job_stats);
  const DeviceWeights<T> weights{taps_.get<Tap<T>>(),
                                 order_.get<int32_t>(),
                                 bends_.get<BendTap<T>>(),
                                 sweeps_.get<Sweep<T>>(),
                                 tiles_.get<Tile>(),
                                 tile_count_,
                                 tile_size_,
                                 plan_->halo()};
  (view.has_spline() ? regrid_spline<T> : regrid_linear<T>)(queue, view, weights, flags);
}

template void DeviceRegrid::run(const CudaStream&, const RowsView<float>&, const Flags&, JobStats*) const;
template void DeviceRegrid::run(const CudaStream&, const RowsView<double>&, const Flags&, JobStats*) const;

}  // namespace sig::cuda
