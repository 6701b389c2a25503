#include <algorithm>
#include <array>

#include "kernels/points/graph.h"

namespace sig {
namespace {

// At 10,000 nodes the grid takes up to half a second to make and halves the time of a point. At 65,535 the
// tree is as fast.
constexpr size_t kMostNodes = 8192;
constexpr int kMostWanted = 65;  // Cell lists for more neighbours cost more to make than they save.
constexpr int kMostSide = 128;
constexpr int kMostLevels = 8;  // Halvings of kMostSide, and the whole.
// A limit on node visits. Only nodes crowded at nearly one place, or on a sphere, need more.
constexpr int64_t kMostWork = 20'000'000;

using Triple = std::array<double, 3>;

// Returns an empty grid if all nodes coincide, or their squared distances could overflow or underflow.
NodeGrid grid_around(std::span<const double> places, int wanted) {
  Triple low = {INFINITY, INFINITY, INFINITY};
  Triple high = {-INFINITY, -INFINITY, -INFINITY};
  for (size_t i = 0; i < places.size(); ++i) {
    low[i % 3] = std::min(low[i % 3], places[i]);
    high[i % 3] = std::max(high[i % 3], places[i]);
  }
  const double longest = std::max({high[0] - low[0], high[1] - low[1], high[2] - low[2]});
  if (!(longest > 1e-90 && longest < 1e90)) return {};

  // Points lie up to about one spacing of the nodes outside their box.
  const double count = static_cast<double>(places.size()) / 3;
  const double margin = longest * std::max(0.5 / std::cbrt(count), 0.04);
  Triple extent;
  for (int axis = 0; axis < 3; ++axis) extent[axis] = high[axis] - low[axis] + 2 * margin;
  const double cells = std::min(512 * count, static_cast<double>(1 << 20) / std::max(wanted, 4));
  const double width =
      std::max(std::cbrt(extent[0] * extent[1] * extent[2] / cells), (longest + 2 * margin) / kMostSide);
  NodeGrid grid;
  for (int axis = 0; axis < 3; ++axis) {
    grid.side[axis] = std::clamp(static_cast<int>(std::lround(extent[axis] / width)), 1, kMostSide);
    grid.low[axis] = low[axis] - margin;
    grid.cells_per_unit[axis] = grid.side[axis] / extent[axis];
  }
  return grid;
}

// The cells from `first` up to `end` on each axis.
struct Block {
  std::array<int, 3> first;
  std::array<int, 3> end;

  [[nodiscard]] int cells() const { return (end[0] - first[0]) * (end[1] - first[1]) * (end[2] - first[2]); }
  // Some of the eight may have no cells.
  [[nodiscard]] Block eighth(int which) const {
    Block part = *this;
    for (int axis = 0; axis < 3; ++axis)
      ((which >> axis & 1) != 0 ? part.first : part.end)[axis] = (first[axis] + end[axis]) / 2;
    return part;
  }
};

// Makes the cells' lists by halving the grid recursively. A part keeps the parent's nodes that it may need.
class Lister {
 public:
  Lister(std::span<const double> places, int wanted, const NodeGrid& grid)
      : places_(places),
        wanted_(wanted),
        longest_(40 + 4 * wanted),
        grid_(grid),
        whole_{{}, {grid.side[0], grid.side[1], grid.side[2]}},
        runs_(whole_.cells()),
        offsets_(places.size() / 3) {
    for (size_t i = 0; i < places.size(); ++i) offsets_[i / 3][i % 3] = places[i] - grid.low[i % 3];
    for (int axis = 0; axis < 3; ++axis) {
      widths_[axis] = 1 / grid.cells_per_unit[axis];
      slack_ += 1e-13 * std::pow(grid.side[axis] * widths_[axis], 2);
    }
  }

  // Leaves `starts` and `nodes` empty if no cell has a list.
  void list(std::vector<uint32_t>& starts, std::vector<uint16_t>& nodes) {
    lists_[0].resize(offsets_.size());
    for (int32_t node = 0; node < std::ssize(offsets_); ++node) lists_[0][node].row = node;
    divide(whole_, 0);
    if (found_.empty()) return;
    starts.reserve(runs_.size() + 1);
    nodes.reserve(found_.size());
    for (const Run& run : runs_) {
      starts.push_back(static_cast<uint32_t>(nodes.size()));
      nodes.insert(nodes.end(), found_.begin() + run.first, found_.begin() + run.first + run.count);
    }
    starts.push_back(static_cast<uint32_t>(nodes.size()));
  }

 private:
  struct Run {
    uint32_t first = 0;
    uint32_t count = 0;
  };

  // NOLINTNEXTLINE(misc-no-recursion): no deeper than kMostLevels.
  void divide(const Block& block, int level) {
    for (int which = 0; which < 8 && work_ < kMostWork; ++which) {
      const Block part = block.eighth(which);
      if (part.cells() == 0) continue;
      std::vector<Neighbour>& list = lists_[level + 1];
      narrow(lists_[level], part, list);
      // A list this long is unlikely to get short in every cell, so these cells use the tree.
      if (std::ssize(list) > longest_ * std::max(part.cells() / 2, 1)) continue;
      if (part.cells() == 1) {
        keep(part, list);
      } else {
        divide(part, level + 1);
      }
    }
  }

  // Drops a node if the `wanted_` nodes nearest to the centre are all nearer everywhere in the block.
  void narrow(const std::vector<Neighbour>& parent, const Block& block, std::vector<Neighbour>& list) {
    Triple centre;
    Triple widths;
    for (int axis = 0; axis < 3; ++axis) {
      centre[axis] = (block.first[axis] + block.end[axis]) * 0.5 * widths_[axis];
      // Rounding may put a point in the cell next to its own.
      widths[axis] = (block.end[axis] - block.first[axis] + 1e-9) * widths_[axis];
    }
    work_ += std::ssize(parent);
    list.resize(parent.size());
    for (int i = 0; i < std::ssize(parent); ++i) {
      Neighbour next{0, parent[i].row};
      for (int axis = 0; axis < 3; ++axis) {
        const double difference = offsets_[next.row][axis] - centre[axis];
        next.square += difference * difference;
      }
      put_in_order(next, i, list);
    }
    const auto best_end = list.begin() + wanted_;
    const auto is_beaten = [&](const Neighbour& node) {
      return std::all_of(std::make_reverse_iterator(best_end), list.rend(),
                         [&](const Neighbour& best) { return beats(best, node, widths); });
    };
    list.erase(std::remove_if(best_end, list.end(), is_beaten), list.end());
  }

  // Keeps the `wanted_` nearest nodes sorted at the front, so that a search seldom has to reorder them.
  void put_in_order(const Neighbour& next, int place, std::vector<Neighbour>& list) const {
    if (place >= wanted_ && next < list[wanted_ - 1]) {
      list[place] = list[wanted_ - 1];
      place = wanted_ - 1;
    }
    if (place < wanted_) {
      for (; place > 0 && next < list[place - 1]; --place) list[place] = list[place - 1];
    }
    list[place] = next;
  }

  // The difference of two squared distances is linear in the point, so it is least at a corner.
  [[nodiscard]] bool beats(const Neighbour& best, const Neighbour& node, const Triple& widths) const {
    double swing = 0;
    for (int axis = 0; axis < 3; ++axis)
      swing += widths[axis] * std::abs(offsets_[node.row][axis] - offsets_[best.row][axis]);
    if (node.square - best.square > swing + slack_) return true;
    // Of copies, the lower row always wins.
    return swing == 0 && best.row < node.row && std::ranges::equal(place_of(best), place_of(node));
  }

  [[nodiscard]] std::span<const double> place_of(const Neighbour& node) const {
    return places_.subspan(size_t{3} * node.row, 3);
  }

  void keep(const Block& cell, const std::vector<Neighbour>& list) {
    runs_[(cell.first[2] * grid_.side[1] + cell.first[1]) * grid_.side[0] + cell.first[0]] = {
        static_cast<uint32_t>(found_.size()), static_cast<uint32_t>(list.size())};
    for (const Neighbour& node : list) found_.push_back(static_cast<uint16_t>(node.row));
  }

  std::span<const double> places_;
  int wanted_;
  int64_t longest_;  // The tree is faster than a longer list.
  const NodeGrid& grid_;
  Block whole_;
  std::vector<Run> runs_;        // For each cell, its part of `found_`.
  std::vector<Triple> offsets_;  // From the grid's corner, so that rounding goes with the grid's size.
  Triple widths_{};
  double slack_ = 0;  // Over a hundred times the rounding of any squared distance within the grid.
  std::array<std::vector<Neighbour>, kMostLevels + 1> lists_;
  std::vector<uint16_t> found_;
  int64_t work_ = 0;
};

}  // namespace

NodeSearch::NodeSearch(std::span<const double> places, int neighbours) : tree(places, 3) {
  const int wanted = neighbours + 1;
  if (places.size() / 3 > kMostNodes || wanted > kMostWanted) return;
  const NodeGrid around = grid_around(places, wanted);
  if (around.side[0] == 0) return;
  Lister(places, wanted, around).list(starts, nodes);
  if (!nodes.empty()) grid = around;
}

}  // namespace sig
