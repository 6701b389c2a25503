#pragma once

#include "kernels/points/dense_rows.h"
#include "kernels/points/kd_tree.h"

namespace sig {

// Reference rows on the host, and the layouts that searches have needed so far. Not thread-safe.
class HostReference {
 public:
  // `values` is row-major. Rows that are not finite are left out. Throws Error if a size or a coordinate is
  // past its limit.
  HostReference(Scalar scalar, Bytes values, int64_t dimensions);

  [[nodiscard]] Scalar scalar() const { return scalar_; }
  [[nodiscard]] const Bytes& values() const { return values_; }
  [[nodiscard]] SearchPlan plan(int k, int64_t checks) const { return {dimensions_, count_, k, checks}; }

  // Each builds its layout at first use.
  std::shared_ptr<const KdTree> tree(int threads);
  std::shared_ptr<const DenseRows> dense(const SearchPlan& plan, int threads);

 private:
  [[nodiscard]] std::vector<int32_t> finite_rows() const;

  Scalar scalar_;
  Bytes values_;
  int dimensions_;
  int64_t count_ = 0;
  std::shared_ptr<const KdTree> tree_;
  std::vector<std::shared_ptr<const DenseRows>> dense_;
};

// A search, and the layout of the reference rows that it reads. Thread-safe.
class NeighbourIndex {
 public:
  // `plan` is one of the reference's. The index does not need the reference afterwards.
  NeighbourIndex(HostReference& reference, const SearchPlan& plan, int threads);
  // For a reference that is searched in only one way.
  NeighbourIndex(Scalar scalar, const Bytes& values, int64_t dimensions, int k, int64_t checks,
                 int threads = 1)
      : NeighbourIndex(HostReference(scalar, values, dimensions), k, checks, threads) {}

  [[nodiscard]] const SearchPlan& plan() const { return plan_; }
  [[nodiscard]] Search search() const { return plan_.search; }
  [[nodiscard]] int dimensions() const { return plan_.dimensions; }
  [[nodiscard]] int k() const { return plan_.k; }
  // The number of finite reference rows.
  [[nodiscard]] int64_t count() const { return plan_.count; }

  // Returns the type that a job's queries must have, given the narrowest type that holds them exactly.
  [[nodiscard]] Scalar scalar_for(Scalar narrowest) const {
    return plan_.scalar_for(dense_ ? dense_->narrowest() : Scalar::f64, narrowest);
  }

  // For Search::tree.
  [[nodiscard]] const KdTree& tree() const { return *tree_; }

  // For Search::scan and Search::bins. See DenseRows.
  [[nodiscard]] int stride(Scalar scalar) const { return dense_stride(scalar, plan_.dimensions); }
  [[nodiscard]] Bytes dense(Scalar scalar) const { return dense_->cells(scalar); }
  [[nodiscard]] const std::vector<int32_t>& dense_rows() const { return dense_->rows(); }
  [[nodiscard]] const BinTree& bins() const { return dense_->bins(); }
  [[nodiscard]] int leaves_to_check() const { return plan_.leaves_to_check; }

 private:
  NeighbourIndex(HostReference&& reference, int k, int64_t checks, int threads)
      : NeighbourIndex(reference, reference.plan(k, checks), threads) {}

  SearchPlan plan_;
  std::shared_ptr<const KdTree> tree_;
  std::shared_ptr<const DenseRows> dense_;
};

}  // namespace sig
