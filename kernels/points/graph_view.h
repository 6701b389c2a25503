#pragma once

// The embedded deformation graph of Sumner, Schmid and Pauly (2007), as both backends compute it.

#include <algorithm>

#include "kernels/points/tree_view.h"

namespace sig {

// A node displaces a point v by bend·(v − place) + shift. Displacements stay precise far from the origin.
struct GraphNode {
  double place[3];
  double bend[9];  // R − I, by rows.
  double shift[3];
};

// A grid around the nodes. Each cell lists every node that can be among the `neighbours` + 1 nearest to a
// point in it, ties included, so most points need no tree.
struct NodeGrid {
  int side[3] = {};  // Cells along each axis; 0 if there is no grid.
  double low[3] = {};
  double cells_per_unit[3] = {};
  const uint32_t* starts =
      nullptr;  // Cell (z·side[1] + y)·side[0] + x has `nodes` from [cell] to [cell + 1].
  const uint16_t* nodes = nullptr;  // An empty list sends a point to the tree.

  // −1 outside the grid.
  [[nodiscard]] SIG_PORTABLE int cell_of(const double* point) const {
    int cell = 0;
    for (int axis = 2; axis >= 0; --axis) {
      const double along = (point[axis] - low[axis]) * cells_per_unit[axis];
      if (!(along >= 0 && along < side[axis])) return -1;
      cell = cell * side[axis] + static_cast<int>(along);
    }
    return cell;
  }
};

// Which cells of a row hold the point and its normal.
struct PointColumns {
  int64_t count = 3;  // All columns in a row.
  int point[3] = {0, 1, 2};
  int normal[3] = {-1, -1, -1};

  [[nodiscard]] SIG_PORTABLE bool has_normal() const { return normal[0] >= 0; }
};

// A graph in the memory of its backend.
struct GraphView {
  int neighbours = 3;
  int node_count = 0;  // More than `neighbours`.
  const GraphNode* nodes = nullptr;
  const double* turns = nullptr;  // For each node, the inverse transpose of R, by rows.
  NodeGrid grid;
  TreeView tree;

  // Fills `nearest` with the nodes nearest to `point`. It must start empty, with room for `neighbours` + 1.
  template <class Nearest>
  SIG_PORTABLE void find(const double* point, Nearest& nearest) const {
    const int cell = grid.cell_of(point);
    const uint32_t first = cell < 0 ? 0 : grid.starts[cell];
    const uint32_t end = cell < 0 ? 0 : grid.starts[cell + 1];
    for (uint32_t i = first; i < end; ++i) {
      const int32_t node = grid.nodes[i];
      double square = 0;
      for (int axis = 0; axis < 3; ++axis) square = add_square(square, nodes[node].place[axis] - point[axis]);
      nearest.offer({square, node});
    }
    if (first == end) TreeSearch<3>(tree, point).run(nearest);
    nearest.sort();
  }

  // Moves the point in `row` and rotates its normal. If the point is not finite, both become NaN.
  template <class T, class Nearest>
  SIG_PORTABLE void deform(T* row, const PointColumns& columns, Nearest& nearest) const {
    double point[3];
    double normal[3] = {};
    for (int axis = 0; axis < 3; ++axis) {
      point[axis] = row[columns.point[axis]];
      if (columns.has_normal()) normal[axis] = row[columns.normal[axis]];
    }
    Blend blend;
    if (std::isfinite(point[0]) && std::isfinite(point[1]) && std::isfinite(point[2])) {
      find(point, nearest);
      blend = blended(point, columns.has_normal() ? normal : nullptr, nearest);
    }
    const double share = 1 / blend.weight;
    for (int axis = 0; axis < 3; ++axis)
      row[columns.point[axis]] = static_cast<T>(point[axis] + blend.move[axis] * share);
    if (!columns.has_normal()) return;
    const double* turned = blend.normal;
    const double length = std::sqrt(add_square(add_square(turned[0] * turned[0], turned[1]), turned[2]));
    // A normal of zero stays zero.
    const double scale = length > 0 ? 1 / length : share;
    for (int axis = 0; axis < 3; ++axis) row[columns.normal[axis]] = static_cast<T>(turned[axis] * scale);
  }

 private:
  // Weighted sums over the nodes. If `weight` stays 0, dividing by it gives NaN, which means missing.
  struct Blend {
    double weight = 0;
    double move[3] = {};
    double normal[3] = {};
  };

  static SIG_PORTABLE double dot(const double* a, const double* b, double sum) {
    return std::fma(a[2], b[2], std::fma(a[1], b[1], std::fma(a[0], b[0], sum)));
  }

  template <class Nearest>
  SIG_PORTABLE Blend blended(const double* point, const double* normal, const Nearest& nearest) const {
    double least = 0;
    double most = 0;
    nearest.each([&](int place, const Neighbour& neighbour) {
      if (place == 0) least = neighbour.square;
      most = neighbour.square;
    });
    // Weights are scaled to sum 1, so (d_max − d)² serves for (1 − d / d_max)².
    const double reach = std::sqrt(most);
    const bool are_equal = !(std::sqrt(least) < reach);
    Blend blend;
    if (!std::isfinite(most)) return blend;
    nearest.each([&](int place, const Neighbour& neighbour) {
      if (place == neighbours) return;
      const double nearness = are_equal ? 1 : reach - std::sqrt(neighbour.square);
      const double weight = nearness * nearness;
      const GraphNode& node = nodes[neighbour.row];
      const double from[3] = {point[0] - node.place[0], point[1] - node.place[1], point[2] - node.place[2]};
      blend.weight += weight;
      for (int64_t axis = 0; axis < 3; ++axis) {
        blend.move[axis] =
            std::fma(weight, dot(node.bend + 3 * axis, from, node.shift[axis]), blend.move[axis]);
        if (normal == nullptr) continue;
        const double* turn = turns + int64_t{9} * neighbour.row + 3 * axis;
        blend.normal[axis] = std::fma(weight, dot(turn, normal, 0), blend.normal[axis]);
      }
    });
    return blend;
  }
};

}  // namespace sig
