#include "kernels/points/neighbour_index.h"

#include <algorithm>

namespace sig {

HostReference::HostReference(Scalar scalar, Bytes values, int64_t dimensions)
    : scalar_(scalar), values_(std::move(values)), dimensions_(static_cast<int>(dimensions)) {
  check_reference_size(
      static_cast<int64_t>(values_.size / size_of(scalar)) / std::max<int64_t>(dimensions, 1), dimensions);
  check_coordinates(scalar, values_, dimensions);
  if (scalar == Scalar::f64) check_not_all_tiny(values_.as<const double>());
  count_ = std::ssize(finite_rows());
}

std::vector<int32_t> HostReference::finite_rows() const {
  return with_scalar(scalar_, [&]<class T>(T) { return finite_rows_of(values_.as<const T>(), dimensions_); });
}

std::shared_ptr<const KdTree> HostReference::tree(int threads) {
  if (tree_) return tree_;
  Bytes wide = values_;
  if (scalar_ != Scalar::f64) {
    wide = allocate_bytes(values_.size / size_of(scalar_) * sizeof(double));
    with_scalar(scalar_,
                [&]<class T>(T) { std::ranges::copy(values_.as<const T>(), wide.as<double>().begin()); });
  }
  return tree_ = std::make_shared<KdTree>(wide.as<const double>(), dimensions_, threads);
}

// At most three layouts are kept: that of the scan, and bins for each of the two sizes of leaf.
std::shared_ptr<const DenseRows> HostReference::dense(const SearchPlan& plan, int threads) {
  for (const auto& rows : dense_) {
    if (rows->serves(plan)) return rows;
  }
  SearchPlan for_fewer = plan;
  for_fewer.k = 1;
  std::erase_if(dense_, [&](const auto& rows) { return rows->serves(for_fewer); });
  return dense_.emplace_back(std::make_shared<DenseRows>(scalar_, values_, finite_rows(), plan, threads));
}

NeighbourIndex::NeighbourIndex(HostReference& reference, const SearchPlan& plan, int threads) : plan_(plan) {
  if (plan.search == Search::tree) {
    tree_ = reference.tree(threads);
  } else {
    dense_ = reference.dense(plan, threads);
  }
}

}  // namespace sig
