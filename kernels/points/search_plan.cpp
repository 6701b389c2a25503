#include "kernels/points/search_plan.h"

#include <algorithm>

#include "kernels/base/error.h"
#include "kernels/base/schema.h"
#include "kernels/points/tree_view.h"

namespace sig {
namespace {

// A double holds the square of this and of kMostCoordinate, even summed over 16,777,216 columns.
constexpr double kLeastCoordinate = 1e-150;
constexpr int64_t kMostRows = kNoNeighbour;

// On Gaussian noise, the tree's worst case, tree and scan break even at about 200,000 rows in 8 dimensions
// and over a million in 10. The rule favours the tree, which is much faster on correlated columns.
bool tree_is_faster(int dimensions, int64_t count) {
  if (dimensions > TreeView::kMostDimensions) return false;
  return dimensions <= 6 || count >= int64_t{8} << (3 * dimensions / 2);
}

int most_leaf_size(int64_t checks) { return checks < 100 ? 8 : 16; }

}  // namespace

SearchPlan::SearchPlan(int columns, int64_t rows, int neighbours, int64_t most_checks)
    : dimensions(columns), count(rows), k(neighbours), checks(most_checks) {
  if (k < 1 || k > kMostNeighbours)
    throw UsageError("k is {}, but must be from 1 to the limit of {}", k, kMostNeighbours);
  search = tree_is_faster(dimensions, count) ? Search::tree : Search::scan;
  if (checks == 0 || checks >= count) return;
  int levels = 0;
  while ((int64_t{most_leaf_size(checks)} << levels) < count) ++levels;
  const int64_t leaves = int64_t{1} << levels;
  const int64_t least_size = count / leaves;
  const int64_t wanted = std::max((checks * leaves + count - 1) / count, (k + least_size - 1) / least_size);
  if (wanted >= leaves) return;
  search = Search::bins;
  depth = levels;
  leaves_to_check = static_cast<int>(wanted);
}

Scalar SearchPlan::scalar_for(Scalar reference, Scalar queries) const {
  const Scalar floating = queries == Scalar::f64 || queries == Scalar::i32 ? Scalar::f64 : Scalar::f32;
  if (search == Search::tree) return floating;
  // A row of up to 16 floats is shorter than a padded row of bytes.
  const bool suits_bytes = dimensions > kByteStride / 8 && dimensions <= kByteStride;
  return std::max(reference, suits_bytes && queries == Scalar::u8 ? Scalar::u8 : floating);
}

Scalar narrowest_scalar(Scalar scalar, const Bytes& values) {
  if (scalar == Scalar::u8) return scalar;
  return with_scalar(scalar, [&]<class T>(T) {
    NarrowestScalar narrowest;
    for (const T value : values.as<const T>()) narrowest.add(value);
    return narrowest.get();
  });
}

void check_coordinates(Scalar scalar, const Bytes& values, int64_t dimensions, int64_t first_row) {
  if (scalar != Scalar::f64) return;
  const auto cells = values.as<const double>();
  const auto found = std::ranges::find_if(cells, is_past_coordinate_limit);
  if (found == cells.end()) return;
  throw Error(
      "row {} (counted from 0) has the coordinate {}, and past the limit of {} squared distances overflow; "
      "if it stands for no value, write NaN, or name it with `missing` in an input that is a table",
      first_row + (found - cells.begin()) / dimensions, *found, kMostCoordinate);
}

void check_reference_size(int64_t rows, int64_t dimensions) {
  if (dimensions < 1) throw Error("the reference has no columns of numbers");
  if (dimensions > kMaxColumns)
    throw Error("the reference has {} columns, and the limit is {}", dimensions, kMaxColumns);
  if (rows > kMostRows) throw Error("the reference has {} rows, and the limit is {}", rows, kMostRows);
}

void check_not_all_tiny(std::span<const double> values) {
  double most = 0;
  for (const double value : values) {
    if (std::isfinite(value)) most = std::max(most, std::abs(value));
    if (most >= kLeastCoordinate) return;
  }
  if (most > 0)
    throw Error(
        "the largest coordinate is {}, and below the limit of {} squared distances vanish; use a smaller "
        "unit",
        most, kLeastCoordinate);
}

}  // namespace sig
