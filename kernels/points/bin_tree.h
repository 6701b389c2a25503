#pragma once

#include <span>
#include <vector>

#include "kernels/base/sample_type.h"
#include "kernels/points/tree_view.h"

namespace sig {

namespace cpu {
class Threads;
}

// Some rows of a table, all finite.
struct ChosenRows {
  Scalar scalar;
  const void* values;
  int64_t columns;
  std::span<int32_t> rows;
};

// A k-d tree for best-bin-first search. It is built on the rows' principal axes, where a few cuts say much
// more than on the columns of a descriptor. Nodes are numbered as in TreeView, and no leaf is empty.
//
// A search keeps a queue of nodes, whose key is the sum of the squared distances to the cuts that were
// crossed on the way. It takes the least, goes down to a leaf, and queues each child that it passes by.
struct BinTree {
  static constexpr int kMostAxes = 32;

  // Both take the first rows as their sample, so those must be in a shuffled order. There is at least one.
  void find_centre_and_scale(const ChosenRows& chosen);
  void find_axes(const ChosenRows& chosen);
  // After those, and for `depth`. Puts the rows in the order of the leaves.
  void cut(const ChosenRows& chosen, cpu::Threads& threads);

  template <class T>
  void centre_row(const T* row, float* centred) const {
    const double factor = scale;
    for (size_t c = 0; c < centre.size(); ++c) centred[c] = static_cast<float>((row[c] - centre[c]) * factor);
  }

  int axis_count = 0;
  int depth = 0;
  int leaf_size = 0;  // The most rows in a leaf.
  // A query's coordinate a is the sum over columns c of float((query[c] − centre[c]) × scale) × axes[c][a].
  std::vector<double> centre;
  double scale = 1;                  // Brings the rows to a size whose squares a float holds.
  std::vector<float> axes;           // kMostAxes for each column; the spare ones are 0.
  std::vector<Cut> cuts;             // For each inner node.
  std::vector<int32_t> leaf_starts;  // Leaf j has the index's dense rows from [j] up to [j + 1].
};

}  // namespace sig
