#include "kernels/cuda/points.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "kernels/cuda/index_build.h"
#include "kernels/device_bytes.h"

namespace sig::cuda {
namespace {

// A warp keeps its queue sorted, at a cost that grows with the square of its length. Past this many leaves
// the exact scan takes its place.
constexpr int kMostLeaves = 1024;

// Shuffles rows that were in leaf order, since the scan needs its first rows to be a fair sample.
void shuffle(Bytes& cells, std::vector<int32_t>& rows) {
  std::vector<int32_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(rows.size()));
  const size_t row_bytes = cells.size / rows.size();
  const Bytes shuffled = allocate_bytes(cells.size);
  for (size_t i = 0; i < order.size(); ++i) {
    std::copy_n(cells.data + order[i] * row_bytes, row_bytes, shuffled.data + i * row_bytes);
    order[i] = rows[order[i]];
  }
  cells = shuffled;
  rows = std::move(order);
}

}  // namespace

void PooledMemory::grow(size_t size) {
  if (size <= memory_.size) return;
  int device = 0;
  check(cudaGetDevice(&device), "describe itself");
  memory_ = {};
  memory_ = allocate_on_device(device, size);
}

DeviceIndex::DeviceIndex(std::shared_ptr<const NeighbourIndex> index)
    : index_(std::move(index)), view_{index_->search(), index_->k()} {
  const auto copy = [&](const auto& array) { return arrays_.copy(queue_, array); };
  if (view_.search == Search::bins && index_->leaves_to_check() > kMostLeaves) view_.search = Search::scan;
  if (view_.search == Search::tree) view_.tree = index_->tree().view(copy);
  if (view_.search != Search::bins) return;
  const BinTree& bins = index_->bins();
  view_.bins = {copy(bins.centre),      bins.scale, copy(bins.axes), copy(bins.cuts),
                copy(bins.leaf_starts), bins.depth, bins.leaf_size,  index_->leaves_to_check()};
}

SearchView DeviceIndex::view(Scalar scalar) {
  SearchView view = view_;
  if (view.search == Search::tree) return view;
  if (!dense_.contains(scalar)) dense_.emplace(scalar, upload_dense(scalar));
  view.dense = dense_.at(scalar);
  return view;
}

DenseView DeviceIndex::upload_dense(Scalar scalar) {
  Bytes cells = index_->dense(scalar);
  std::vector<int32_t> rows = index_->dense_rows();
  if (view_.search != index_->search()) shuffle(cells, rows);
  DenseView dense{arrays_.copy(queue_, cells.as<const uint8_t>()),
                  arrays_.copy(queue_, rows),
                  nullptr,
                  static_cast<int>(rows.size()),
                  index_->dimensions(),
                  index_->stride(scalar),
                  index_->k()};
  if (scalar == Scalar::u8 && view_.search == Search::scan) add_half_squares(queue_, dense, arrays_);
  return dense;
}

DeviceGraph::DeviceGraph(std::shared_ptr<const Graph> graph) : graph_(std::move(graph)) {
  const CudaStream queue;
  view_ = graph_->view([&](const auto& array) { return arrays_.copy(queue, array); });
}

}  // namespace sig::cuda
