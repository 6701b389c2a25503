#pragma once

#include "kernels/points/nearest.h"

namespace sig {

// Where a node of a tree parts its rows: those of its first child are not above `value` on `axis`.
struct alignas(8) Cut {
  float value;
  int32_t axis;
};

// A k-d tree in the memory of its backend. The root is node 1, node i has the children 2i and 2i + 1, and
// leaf j is node 2^depth + j. All leaves are full but the last; the nodes after it are empty.
struct TreeView {
  static constexpr int kLeafSize = 16;
  static constexpr int kMostDimensions = 16;
  static constexpr int kMostDepth = 27;

  int dimensions = 0;
  int depth = 0;
  // For each node, the least and the most coordinate of its rows on each axis in turn. An empty node has
  // infinity and minus infinity.
  const double* boxes = nullptr;
  const int32_t* least_rows = nullptr;  // For each node; kNoNeighbour for an empty one.
  // For each inner node. They only put queries in order, so they may be rounded. They count from `centre`.
  const Cut* cuts = nullptr;
  double centre[kMostDimensions] = {};
  // For each leaf, kLeafSize values for each axis in turn, and as many rows. A spare place has NaN.
  const double* cells = nullptr;
  const int32_t* rows = nullptr;

  // Queries that are sorted by it read the same parts of the tree one after another.
  template <class T>
  [[nodiscard]] SIG_PORTABLE uint32_t leaf_near(const T* query, int levels) const {
    uint32_t node = 1;
    for (int level = 0; level < levels; ++level) {
      const Cut cut = cuts[node];
      node = 2 * node + (query[cut.axis] - centre[cut.axis] > cut.value ? 1 : 0);
    }
    return node - (1U << levels);
  }
};

// The exact search, one query at a time. With kDimensions 0, the tree says how many there are.
template <int kDimensions>
class TreeSearch {
 public:
  // The query must be finite.
  SIG_PORTABLE TreeSearch(const TreeView& tree, const double* query) : tree_(tree), query_(query) {}

  template <class Nearest>
  SIG_PORTABLE void run(Nearest& nearest) {
    const uint32_t first_leaf = 1U << tree_.depth;
    // On a GPU all threads of a warp then go down together, and scan their leaves together.
    for (uint32_t node = 1; node != 0; node = next_waiting(nearest.worst())) {
      while (node != 0 && node < first_leaf) node = step_down(node, nearest.worst());
      if (node == 0) return;
      scan(node - first_leaf, nearest);
    }
  }

 private:
  struct Waiting {
    double square;
    uint32_t node;
  };

  [[nodiscard]] SIG_PORTABLE int dimensions() const {
    return kDimensions > 0 ? kDimensions : tree_.dimensions;
  }

  // Rounding is monotonic, so no row in the box comes out nearer.
  [[nodiscard]] SIG_PORTABLE double square_to(uint32_t node) const {
    const double* box = tree_.boxes + int64_t{node} * 2 * dimensions();
    double square = 0;
    for (int axis = 0; axis < dimensions(); ++axis, box += 2) {
      const double below = box[0] - query_[axis];
      const double above = query_[axis] - box[1];
      square = add_square(square, below > 0 ? below : (above > 0 ? above : 0));
    }
    return square;
  }

  // The least row settles a tie, so that copies of one point are not all visited.
  [[nodiscard]] SIG_PORTABLE bool may_hold(const Waiting& box, const Neighbour& worst) const {
    return box.square < worst.square ||
           (box.square == worst.square && tree_.least_rows[box.node] < worst.row);
  }

  SIG_PORTABLE uint32_t step_down(uint32_t node, const Neighbour& worst) {
    const Waiting first{square_to(2 * node), 2 * node};
    const Waiting second{square_to(2 * node + 1), 2 * node + 1};
    const bool turns =
        second.square < first.square ||
        (second.square == first.square && tree_.least_rows[second.node] < tree_.least_rows[first.node]);
    const Waiting near = turns ? second : first;
    const Waiting far = turns ? first : second;
    if (may_hold(far, worst)) waiting_[size_++] = far;
    return may_hold(near, worst) ? near.node : next_waiting(worst);
  }

  // 0 if there is none.
  SIG_PORTABLE uint32_t next_waiting(const Neighbour& worst) {
    while (size_ > 0) {
      const Waiting box = waiting_[--size_];
      if (may_hold(box, worst)) return box.node;
    }
    return 0;
  }

  template <class Nearest>
  SIG_PORTABLE void scan(int64_t leaf, Nearest& nearest) const {
    constexpr int kSize = TreeView::kLeafSize;
    const double* cells = tree_.cells + leaf * kSize * dimensions();
    for (int i = 0; i < kSize; ++i) {
      double square = 0;
      for (int axis = 0; axis < dimensions(); ++axis)
        square = add_square(square, cells[axis * kSize + i] - query_[axis]);
      if (square <= nearest.worst().square) nearest.offer({square, tree_.rows[leaf * kSize + i]});
    }
  }

  const TreeView& tree_;
  const double* query_;
  Waiting waiting_[TreeView::kMostDepth];
  int size_ = 0;
};

}  // namespace sig
