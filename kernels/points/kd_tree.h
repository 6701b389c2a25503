#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/points/tree_view.h"

namespace sig {

// The numbers of the rows whose values are all finite.
template <class T>
std::vector<int32_t> finite_rows_of(std::span<const T> points, int64_t dimensions) {
  const int64_t count = std::ssize(points) / dimensions;
  std::vector<int32_t> rows;
  rows.reserve(count);
  for (int32_t row = 0; row < count; ++row) {
    if (std::ranges::all_of(points.subspan(row * dimensions, dimensions),
                            [](T value) { return std::isfinite(value); }))
      rows.push_back(row);
  }
  return rows;
}

// The arrays of a TreeView, on the host.
struct KdTree {
  // `points` is row-major, with at most TreeView::kMostDimensions columns. Rows that are not finite are left
  // out. With `threads` 0, the build uses every core.
  KdTree(std::span<const double> points, int dimensions, int threads = 1);

  // `copy_of(array)` returns the address of that array in the backend's memory.
  template <class CopyOf>
  [[nodiscard]] TreeView view(const CopyOf& copy_of) const {
    TreeView result = shape;
    result.boxes = copy_of(boxes);
    result.least_rows = copy_of(least_rows);
    result.cuts = copy_of(cuts);
    result.cells = copy_of(cells);
    result.rows = copy_of(rows);
    return result;
  }

  TreeView shape;  // Without the pointers.
  std::vector<double> boxes;
  std::vector<int32_t> least_rows;
  std::vector<Cut> cuts;
  std::vector<double> cells;
  std::vector<int32_t> rows;
};

// The `copy_of` of the CPU.
inline constexpr auto kOnHost = [](const auto& array) { return array.data(); };

}  // namespace sig
