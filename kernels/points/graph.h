#pragma once

#include <memory>

#include "kernels/points/graph_view.h"
#include "kernels/points/kd_tree.h"

namespace sig {

// Finds the nodes nearest to a point. It depends only on their positions, so successive graphs may share it.
struct NodeSearch {
  // `places` has three finite values for each node.
  NodeSearch(std::span<const double> places, int neighbours);

  KdTree tree;
  NodeGrid grid;  // Without the pointers.
  std::vector<uint32_t> starts;
  std::vector<uint16_t> nodes;
};

// The arrays of a GraphView, on the host.
struct Graph {
  int neighbours = 3;
  std::vector<GraphNode> nodes;
  std::vector<double> turns;
  std::shared_ptr<const NodeSearch> search;

  // `copy_of(array)` returns the address of that array in the backend's memory.
  template <class CopyOf>
  [[nodiscard]] GraphView view(const CopyOf& copy_of) const {
    NodeGrid grid = search->grid;
    grid.starts = copy_of(search->starts);
    grid.nodes = copy_of(search->nodes);
    return {neighbours, static_cast<int>(nodes.size()), copy_of(nodes), copy_of(turns),
            grid,       search->tree.view(copy_of)};
  }
};

// A node as a user gives it. All values are finite.
struct NodeMotion {
  double place[3];
  double matrix[9];  // By rows.
  double shift[3];
};

bool is_singular(const NodeMotion& motion);

// There must be more nodes than `neighbours`. Reuses the search of `earlier` if the node positions and
// `neighbours` are the same. A singular matrix gives `turns` of NaN.
std::shared_ptr<const Graph> make_graph(std::span<const NodeMotion> motions, int neighbours,
                                        const Graph* earlier = nullptr);

}  // namespace sig
