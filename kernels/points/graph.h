#pragma once

#include <memory>

#include "kernels/points/graph_view.h"
#include "kernels/points/kd_tree.h"

namespace sig {

// What depends only on where the nodes are, so a graph that replaces another may share it.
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

  // `copy_of(array)` is where the backend has that array.
  template <class CopyOf>
  [[nodiscard]] GraphView view(const CopyOf& copy_of) const {
    NodeGrid grid = search->grid;
    grid.starts = copy_of(search->starts);
    grid.nodes = copy_of(search->nodes);
    return {neighbours, static_cast<int>(nodes.size()), copy_of(nodes), copy_of(turns),
            grid,       search->tree.view(copy_of)};
  }
};

}  // namespace sig
