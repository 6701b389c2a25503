#pragma once

#include <bit>

#include "kernels/points/nearest.h"

namespace sig {

// An inner node's split: the rows of its first child are at or below `value` on `axis`.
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
  // Each node's bounding box: minimum and maximum for each axis in turn. An empty node has +∞ and −∞.
  const double* boxes = nullptr;
  const int32_t* least_rows = nullptr;  // Each node's lowest row number; kNoNeighbour if it is empty.
  // Each inner node's cut, relative to `centre`. Cuts only put queries in order, so they may be rounded.
  const Cut* cuts = nullptr;
  double centre[kMostDimensions] = {};
  // For each leaf, kLeafSize values for each axis in turn, and kLeafSize row numbers. Unused cells are NaN.
  const double* cells = nullptr;
  const int32_t* rows = nullptr;

  // The shape of a tree of `rows` rows. A tree of no rows has one empty leaf.
  static constexpr int64_t used_leaves(int64_t rows) { return rows > 0 ? (rows - 1) / kLeafSize + 1 : 1; }
  static constexpr int depth_for(int64_t rows) {
    return static_cast<int>(std::bit_width(static_cast<uint64_t>(used_leaves(rows) - 1)));
  }

  // Returns the query's node at depth `levels`, from 0. Sorting queries by it improves cache locality.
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

// The exact search, one query at a time. If kDimensions is 0, the dimensions are read from the tree.
template <int kDimensions>
class TreeSearch {
 public:
  // The query must be finite.
  SIG_PORTABLE TreeSearch(const TreeView& tree, const double* query) : tree_(tree), query_(query) {}

  template <class Nearest>
  SIG_PORTABLE void run(Nearest& nearest) {
    // As a member, this array would force all other members out of registers.
    Waiting waiting[TreeView::kMostDepth];
    waiting_ = waiting;
    const uint32_t first_leaf = 1U << tree_.depth;
    // On a GPU all threads of a warp then go down together, and scan their leaves together.
    for (uint32_t node = 1; node != 0; node = next_waiting(nearest.worst())) {
      while (node != 0 && node < first_leaf) node = step_down(node, nearest.worst());
      if (node != 0) scan(node - first_leaf, nearest);
    }
    waiting_ = nullptr;
  }

 private:
  struct Box {
    double square;
    uint32_t node;
  };
  // A stack entry. The square's upper 32 bits are a lower bound on it, and halve the stack's traffic.
  struct alignas(8) Waiting {
    uint32_t upper_bits;
    uint32_t node;
  };

  [[nodiscard]] SIG_PORTABLE int dimensions() const {
    return kDimensions > 0 ? kDimensions : tree_.dimensions;
  }

  // The arrays start at multiples of 16 bytes, so a GPU can load two values at once.
  static SIG_PORTABLE const double* paired(const double* values) {
    return static_cast<const double*>(__builtin_assume_aligned(values, 16));
  }

  // The squared distance to the node's box. Rounding is monotonic, so no row in the box comes out nearer.
  [[nodiscard]] SIG_PORTABLE double square_to(uint32_t node) const {
    const double* box = tree_.boxes + int64_t{node} * 2 * dimensions();
    double square = 0;
    for (int axis = 0; axis < dimensions(); ++axis, box += 2) {
      const double* ends = paired(box);
      const double below = ends[0] - query_[axis];
      const double above = query_[axis] - ends[1];
      square = add_square(square, below > 0 ? below : (above > 0 ? above : 0));
    }
    return square;
  }

  // Whether the box may hold a better row. Row numbers break ties, so duplicates are not all visited.
  [[nodiscard]] SIG_PORTABLE bool may_hold(const Box& box, const Neighbour& worst) const {
    return box.square < worst.square ||
           (box.square == worst.square && tree_.least_rows[box.node] < worst.row);
  }

  SIG_PORTABLE uint32_t step_down(uint32_t node, const Neighbour& worst) {
    const double first = square_to(2 * node);
    const double second = square_to(2 * node + 1);
    const int32_t* least_rows = tree_.least_rows + int64_t{2} * node;
    const bool turns = second < first || (second == first && least_rows[1] < least_rows[0]);
    const Box near{turns ? +second : +first, 2 * node + (turns ? 1 : 0)};
    const Box far{turns ? +first : +second, near.node ^ 1};
    if (may_hold(far, worst))
      waiting_[size_++] = {static_cast<uint32_t>(std::bit_cast<uint64_t>(far.square) >> 32), far.node};
    return may_hold(near, worst) ? near.node : next_waiting(worst);
  }

  // Pops the next node that may hold a better row, or returns 0 if there is none.
  SIG_PORTABLE uint32_t next_waiting(const Neighbour& worst) {
    while (size_ > 0) {
      const Waiting box = waiting_[--size_];
      if (may_hold({std::bit_cast<double>(uint64_t{box.upper_bits} << 32), box.node}, worst)) return box.node;
    }
    return 0;
  }

  template <class Nearest>
  SIG_PORTABLE void scan(int64_t leaf, Nearest& nearest) const {
    constexpr int kSize = TreeView::kLeafSize;
    const double* cells = tree_.cells + leaf * kSize * dimensions();
    const int32_t* rows = tree_.rows + leaf * kSize;
    for (int i = 0; i < kSize; i += 2) {
      double first = 0;
      double second = 0;
      for (int axis = 0; axis < dimensions(); ++axis) {
        const double* pair = paired(cells + (axis * kSize + i));
        first = add_square(first, pair[0] - query_[axis]);
        second = add_square(second, pair[1] - query_[axis]);
      }
      if (first <= nearest.worst().square) nearest.offer({first, rows[i]});
      if (second <= nearest.worst().square) nearest.offer({second, rows[i + 1]});
    }
  }

  const TreeView& tree_;
  const double* query_;
  Waiting* waiting_ = nullptr;
  int size_ = 0;
};

}  // namespace sig
