#pragma once

#include "kernels/arrays/array_call.h"
#include "kernels/arrays/kept_backend.h"
#include "kernels/deform/node_table.h"

namespace sig {

// A deformation graph of m nodes. Each array may be on the host or on a GPU.
struct GraphArrays {
  Array nodes;         // (m, 3) places, or (m,) row numbers of the points.
  Array rotations;     // (m, 3, 3), or (m, 9) by rows.
  Array translations;  // (m, 3)
  int neighbours;
};

// Warps arrays of points. It keeps the last graph, whose search also serves one with the same nodes.
class ArrayDeformer {
 public:
  // `points` is (..., 3). Makes one result of that shape and of `type`. `settings` choose the backend.
  void deform(ArrayCall& call, const Array& points, const GraphArrays& arrays, ElementType type,
              const Settings& settings);

 private:
  void update_graph(ArrayCall& call, const Array& points, const GraphArrays& arrays);

  Bytes cells_;  // The table that `graph_` was made from, unless it depends on the points too.
  std::shared_ptr<const Graph> graph_;
  KeptBackend backend_;
};

}  // namespace sig
