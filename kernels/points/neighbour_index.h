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

// Throws Error if a value is past kMostCoordinate. The index checks its own rows, but the caller must check a
// job's queries. `first_row` is the number of the first row in `values`, for the message.
void check_coordinates(Scalar scalar, const Bytes& values, int64_t dimensions, int64_t first_row = 0);

// Reference rows, laid out for one kind of search. Thread-safe. The scan and the bins read *dense rows*: the
// finite reference rows, reordered and padded with zeros.
class NeighbourIndex {
 public:
  enum class Search : uint8_t {
    tree,  // Exact, in few dimensions.
    scan,  // Exact, by brute force. Rows are shuffled, so that the first ones give a good bound.
    bins,  // Best bin first, over dense rows in the order of the leaves.
  };

  // Dense rows of u8 are padded to this many cells, so rows of more dimensions cannot use u8.
  static constexpr int kByteStride = 128;

  // `values` is row-major. Rows that are not finite are left out. The search is exact if `checks` is 0 or at
  // least the number of rows. Throws Error if k, a size or a coordinate is past its limit.
  NeighbourIndex(Scalar scalar, const Bytes& values, int64_t dimensions, int k, int64_t checks,
                 int threads = 1);

  [[nodiscard]] Search search() const { return search_; }
  [[nodiscard]] int dimensions() const { return dimensions_; }
  [[nodiscard]] int k() const { return k_; }
  // The number of finite reference rows.
  [[nodiscard]] int64_t count() const { return count_; }

  // Returns the type that a job's queries must have, given the narrowest type that holds them exactly. It is
  // f32 or f64 for the tree, and otherwise the first of u8, f32 and f64 that also holds the dense rows.
  [[nodiscard]] Scalar scalar_for(Scalar narrowest) const;

  // For Search::tree.
  [[nodiscard]] const KdTree& tree() const { return *tree_; }

  // For Search::scan and Search::bins. Each dense row has stride() cells. Wider types are made at first use.
  [[nodiscard]] int stride(Scalar scalar) const {
    return scalar == Scalar::u8 ? kByteStride : (dimensions_ + 7) / 8 * 8;
  }
  [[nodiscard]] Bytes dense(Scalar scalar) const;
  // The reference row number of each dense row.
  [[nodiscard]] const std::vector<int32_t>& dense_rows() const { return dense_rows_; }

  // For Search::bins, though the scan uses the tree's centre and scale too. leaves_to_check() leaves hold
  // about `checks` rows, and at least K.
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
