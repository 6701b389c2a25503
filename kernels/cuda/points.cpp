#include "kernels/cuda/points.h"

#include <algorithm>
#include <numeric>
#include <random>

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

std::vector<int32_t> half_squares_of(std::span<const uint8_t> cells, size_t count) {
  std::vector<int32_t> halves((count + 7) / 8 * 8);
  for (size_t row = 0; row < count; ++row) {
    const auto own = cells.subspan(row * NeighbourIndex::kByteStride, NeighbourIndex::kByteStride);
    halves[row] = -(std::inner_product(own.begin(), own.end(), own.begin(), 0) / 2);
  }
  return halves;
}

}  // namespace

DeviceIndex::DeviceIndex(std::shared_ptr<const NeighbourIndex> index)
    : index_(std::move(index)), search_(index_->search()) {
  using Search = NeighbourIndex::Search;
  if (search_ == Search::bins && index_->leaves_to_check() > kMostLeaves) search_ = Search::scan;
  if (search_ == Search::tree)
    tree_ = index_->tree().view([&](const auto& array) { return arrays_.copy(array); });
  if (search_ != Search::bins) return;
  const BinTree& bins = index_->bins();
  bins_ = {arrays_.copy(bins.centre),      bins.scale, arrays_.copy(bins.axes), arrays_.copy(bins.cuts),
           arrays_.copy(bins.leaf_starts), bins.depth, bins.leaf_size,          index_->leaves_to_check()};
}

const DenseView& DeviceIndex::dense(Scalar scalar) {
  if (const auto known = dense_.find(scalar); known != dense_.end()) return known->second;
  Bytes cells = index_->dense(scalar);
  std::vector<int32_t> rows = index_->dense_rows();
  if (search_ != index_->search()) shuffle(cells, rows);
  const auto bytes = cells.as<const uint8_t>();
  const bool multiplies = scalar == Scalar::u8 && search_ == NeighbourIndex::Search::scan;
  return dense_[scalar] = {arrays_.copy(bytes),
                           arrays_.copy(rows),
                           multiplies ? arrays_.copy(half_squares_of(bytes, rows.size())) : nullptr,
                           static_cast<int>(rows.size()),
                           index_->dimensions(),
                           index_->stride(scalar),
                           index_->k()};
}

DeviceGraph::DeviceGraph(std::shared_ptr<const Graph> graph)
    : graph_(std::move(graph)), view_(graph_->view([&](const auto& array) { return arrays_.copy(array); })) {}

}  // namespace sig::cuda
