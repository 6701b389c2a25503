#pragma once

#include <array>
#include <mutex>

#include "kernels/points/bin_tree.h"
#include "kernels/points/search_plan.h"

namespace sig {

// The dense rows of a scan or of bins, on the host. Thread-safe.
class DenseRows {
 public:
  // `values` is row-major, and `finite` lists its finite rows in order.
  DenseRows(Scalar scalar, const Bytes& values, std::vector<int32_t> finite, const SearchPlan& plan,
            int threads);

  // Whether these rows also suit another plan for the same reference.
  [[nodiscard]] bool serves(const SearchPlan& plan) const;

  // The narrowest type of cells().
  [[nodiscard]] Scalar narrowest() const { return narrowest_; }
  // Each row has dense_stride() cells. Wider types are made at first use.
  [[nodiscard]] Bytes cells(Scalar scalar) const;
  // The reference row number of each dense row.
  [[nodiscard]] const std::vector<int32_t>& rows() const { return rows_; }
  // The scan uses only its centre and scale.
  [[nodiscard]] const BinTree& bins() const { return bins_; }

 private:
  SearchPlan plan_;
  Scalar narrowest_;
  std::vector<int32_t> rows_;
  BinTree bins_;
  mutable std::mutex mutex_;
  mutable std::array<Bytes, 3> cells_;
};

}  // namespace sig
