#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "kernels/base/bytes.h"
#include "kernels/base/sample_type.h"
#include "kernels/points/bin_tree.h"
#include "kernels/points/kd_tree.h"

namespace sig {

// The first of u8, f32 and f64 that holds each of `values` exactly. A NaN needs f32.
Scalar narrowest_scalar(Scalar scalar, const Bytes& values);

// Squared distances would overflow with a larger finite coordinate.
constexpr double kMostCoordinate = 1e150;
bool is_past_coordinate_limit(double value);

// Throws Error if a value is past that limit. The index checks its own rows; whoever makes a job checks the
// queries. `first_row` is the number of the first one, for the message.
void check_coordinates(Scalar scalar, const Bytes& values, int64_t dimensions, int64_t first_row = 0);

// Reference rows, laid out for one kind of search. Any thread may use it.
class NeighbourIndex {
 public:
  enum class Search : uint8_t {
    tree,  // Exact, in few dimensions.
    scan,  // Exact: every dense row, which are in a shuffled order so that the first ones give a good bound.
    bins,  // Best bin first, over dense rows in the order of the leaves.
  };

  // Dense rows of u8 always have this many cells, so they serve no more dimensions.
  static constexpr int kByteStride = 128;

  // `values` is row after row of `scalar`. Rows with a value that is not finite are left out. With `checks`
  // 0, or as many as there are rows, the search is exact. Throws Error past a limit.
  NeighbourIndex(Scalar scalar, const Bytes& values, int64_t dimensions, int k, int64_t checks,
                 int threads = 1);

  [[nodiscard]] Search search() const { return search_; }
  [[nodiscard]] int dimensions() const { return dimensions_; }
  [[nodiscard]] int k() const { return k_; }
  // The rows that were not left out.
  [[nodiscard]] int64_t count() const { return count_; }

  // What a job's queries must be given in, if `narrowest` holds them: f32 or f64 for the tree; for dense
  // rows, one of u8, f32 and f64 that holds those too.
  [[nodiscard]] Scalar scalar_for(Scalar narrowest) const;

  // For Search::tree.
  [[nodiscard]] const KdTree& tree() const { return *tree_; }

  // For the other two. Dense rows are filled up with zeros to `stride(scalar)` cells, and made at first use.
  [[nodiscard]] int stride(Scalar scalar) const {
    return scalar == Scalar::u8 ? kByteStride : (dimensions_ + 7) / 8 * 8;
  }
  [[nodiscard]] Bytes dense(Scalar scalar) const;
  // The reference row that each dense row is.
  [[nodiscard]] const std::vector<int32_t>& dense_rows() const { return dense_rows_; }

  // For Search::bins. That many leaves hold about `checks` rows, and at least K. The scan has
  // the centre and the scale too.
  [[nodiscard]] const BinTree& bins() const { return bins_; }
  [[nodiscard]] int leaves_to_check() const { return leaves_to_check_; }

 private:
  void make_dense(Scalar scalar, const Bytes& values, int threads);

  Search search_ = Search::tree;
  int dimensions_ = 0;
  int k_;
  int64_t count_ = 0;
  std::unique_ptr<KdTree> tree_;
  Scalar narrowest_ = Scalar::f64;
  std::vector<int32_t> dense_rows_;
  mutable std::mutex mutex_;
  mutable std::array<Bytes, 3> dense_;
  BinTree bins_;
  int leaves_to_check_ = 0;
};

}  // namespace sig
