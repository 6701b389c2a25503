#include "kernels/cuda/regrid.h"

#include <algorithm>

#include "kernels/cuda/regrid_kernels.h"

namespace sig::cuda {

DeviceRegrid::DeviceRegrid(std::shared_ptr<const RegridPlan> plan, Scalar scalar) : plan_(std::move(plan)) {
  const CudaStream queue;
  knots_.assign(plan_->knots(), queue);
  grid_.assign(plan_->queries(), queue);
  if (plan_->has_weights())
    scalar == Scalar::f32 ? upload_weights<float>(queue) : upload_weights<double>(queue);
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
void DeviceRegrid::run(const CudaStream& queue, const RowsView<T>& view, const Flags& flags) const {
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

template void DeviceRegrid::run(const CudaStream&, const RowsView<float>&, const Flags&) const;
template void DeviceRegrid::run(const CudaStream&, const RowsView<double>&, const Flags&) const;

}  // namespace sig::cuda
