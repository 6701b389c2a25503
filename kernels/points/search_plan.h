#pragma once

#include <cmath>
#include <span>

#include "kernels/base/bytes.h"
#include "kernels/base/portable.h"
#include "kernels/base/sample_type.h"

// The rules of a neighbour search, whichever backend builds its index.
namespace sig {

// The scan and the bins read *dense rows*: the finite reference rows, reordered and padded with zeros.
enum class Search : uint8_t {
  tree,  // Exact, in few dimensions.
  scan,  // Exact, by brute force. Rows are shuffled, so that the first ones give a good bound.
  bins,  // Best bin first, over dense rows in the order of the leaves.
};

struct SearchPlan {
  // `rows` counts the finite reference rows. The search is exact if `most_checks` is 0 or at least that.
  // Throws UsageError if `neighbours` is past its limit.
  SearchPlan(int columns, int64_t rows, int neighbours, int64_t most_checks);

  int dimensions;
  int64_t count;
  int k;
  int64_t checks;
  Search search = Search::tree;
  // For Search::bins: the depth of the tree, and how many leaves hold about `checks` rows and at least K.
  int depth = 0;
  int leaves_to_check = 0;

  // Returns the type that a job's queries must have, given the narrowest types that hold the reference and
  // the queries exactly. It is f32 or f64 for the tree, and otherwise the dense rows have it too.
  [[nodiscard]] Scalar scalar_for(Scalar reference, Scalar queries) const;
  bool operator==(const SearchPlan&) const = default;
};

// Dense rows of u8 are padded to this many cells, so rows of more dimensions cannot use u8.
constexpr int kByteStride = 128;

// The cells of a dense row.
constexpr int dense_stride(Scalar scalar, int dimensions) {
  return scalar == Scalar::u8 ? kByteStride : (dimensions + 7) / 8 * 8;
}

// Finds the first of u8, f32 and f64 that holds each value exactly. A NaN needs f32.
struct NarrowestScalar {
  int are_bytes = 1;
  int are_floats = 1;

  SIG_PORTABLE void add(double value) {
    // Adding 2^52 rounds to a whole number.
    are_bytes &= int{value >= 0} & int{value <= 255} & int{(value + 0x1p52) - 0x1p52 == value};
    are_floats &= int{static_cast<float>(value) == value} | int{std::isnan(value)};
  }
  [[nodiscard]] SIG_PORTABLE Scalar get() const {
    return are_bytes != 0 ? Scalar::u8 : (are_floats != 0 ? Scalar::f32 : Scalar::f64);
  }
};
Scalar narrowest_scalar(Scalar scalar, const Bytes& values);

// Squared distances would overflow with a larger finite coordinate.
constexpr double kMostCoordinate = 1e150;
SIG_PORTABLE bool is_past_coordinate_limit(double value) {
  return std::abs(value) > kMostCoordinate && std::isfinite(value);
}

// Throws Error if a value is past kMostCoordinate. An index checks its own rows, but the caller must check a
// job's queries. `first_row` is the number of the first row in `values`, for the message.
void check_coordinates(Scalar scalar, const Bytes& values, int64_t dimensions, int64_t first_row = 0);
// Throws Error if the reference has too many rows or columns, or no column.
void check_reference_size(int64_t rows, int64_t dimensions);
// Throws Error if all of a reference's values are so small that squared distances vanish.
void check_not_all_tiny(std::span<const double> values);

}  // namespace sig
