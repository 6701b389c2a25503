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

// A k-d tree for best-bin-first search. It splits on the rows' principal axes, which separate rows in far
// fewer cuts than the raw columns do. Nodes are numbered as in TreeView, and no leaf is empty.
//
// A search keeps a priority queue of nodes, keyed by the sum of squared distances to the cuts crossed so far.
// It pops the lowest key, descends to a leaf, and queues each child that it does not enter.
struct BinTree {
  static constexpr int kMostAxes = 32;

  // Both functions sample the first rows, so `chosen.rows` must be shuffled and not empty.
  void find_centre_and_scale(const ChosenRows& chosen);
  void find_axes(const ChosenRows& chosen);
  // Builds the tree and sorts `chosen.rows` by leaf. Call the two functions above and set `depth` first.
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
  double scale = 1;                  // Scales the rows so that their squares fit a float.
  std::vector<float> axes;           // kMostAxes for each column; the spare ones are 0.
  std::vector<Cut> cuts;             // For each inner node.
  std::vector<int32_t> leaf_starts;  // Leaf j has the index's dense rows from [j] up to [j + 1].
};

}  // namespace sig
