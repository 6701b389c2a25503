#include "tests/benchmarks/neighbour_peers.h"

#include <flann/algorithms/dist.h>
#include <flann/algorithms/kdtree_index.h>

#include <memory>
#include <nanoflann.hpp>

namespace sig::benchmark {
namespace {

struct Cloud {
  std::span<const float> points;

  [[nodiscard]] size_t kdtree_get_point_count() const { return points.size() / 3; }
  [[nodiscard]] float kdtree_get_pt(size_t row, size_t axis) const { return points[3 * row + axis]; }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
};

struct CloudTree {
  explicit CloudTree(std::span<const float> points) : cloud{points}, tree(3, cloud) {}

  Cloud cloud;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, Cloud>, Cloud, 3> tree;
};

flann::Matrix<float> matrix_of(std::span<const float> values, size_t dimensions) {
  return {const_cast<float*>(values.data()), values.size() / dimensions, dimensions};
}

}  // namespace

PeerSearch nanoflann_in_3d(std::span<const float> reference) {
  return [index = std::make_shared<CloudTree>(reference)](std::span<const float> queries, int k,
                                                          int /*checks*/, PeerResult& result) {
    const size_t count = queries.size() / 3;
    result.rows.resize(count * k);
    result.squares.resize(count * k);
    for (size_t i = 0; i < count; ++i) {
      nanoflann::KNNResultSet<float> nearest(k);
      nearest.init(&result.rows[i * k], &result.squares[i * k]);
      index->tree.findNeighbors(nearest, &queries[3 * i], {});
    }
  };
}

PeerSearch flann_forest(std::span<const float> reference, size_t dimensions, int trees) {
  const std::shared_ptr<flann::NNIndex<flann::L2<float>>> index =
      std::make_shared<flann::KDTreeIndex<flann::L2<float>>>(matrix_of(reference, dimensions),
                                                             flann::KDTreeIndexParams(trees));
  index->buildIndex();
  return [=](std::span<const float> queries, int k, int checks, PeerResult& result) {
    const size_t count = queries.size() / dimensions;
    result.rows.resize(count * k);
    result.squares.resize(count * k);
    flann::Matrix<size_t> rows(result.rows.data(), count, k);
    flann::Matrix<float> squares(result.squares.data(), count, k);
    index->knnSearch(matrix_of(queries, dimensions), rows, squares, k, flann::SearchParams(checks));
  };
}

}  // namespace sig::benchmark
