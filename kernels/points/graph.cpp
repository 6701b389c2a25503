#include "kernels/points/graph.h"

#include <algorithm>

namespace sig {
namespace {

// A matrix counts as singular if its determinant, with rows scaled to length 1, is below this.
constexpr double kLeastVolume = 1e-12;

// The inverse transpose: the cofactors over the determinant.
void write_turn(const double* matrix, double* turn) {
  // Rows of length 1 keep the products in range.
  double lengths[3];
  double unit[3][3];
  for (int64_t row = 0; row < 3; ++row) {
    const double* cells = matrix + 3 * row;
    lengths[row] = std::hypot(cells[0], cells[1], cells[2]);
    for (int column = 0; column < 3; ++column) unit[row][column] = cells[column] / lengths[row];
  }
  const auto cofactor = [&](int row, int column) {
    const double* next = unit[(row + 1) % 3];
    const double* last = unit[(row + 2) % 3];
    return next[(column + 1) % 3] * last[(column + 2) % 3] - next[(column + 2) % 3] * last[(column + 1) % 3];
  };
  double volume = 0;
  for (int column = 0; column < 3; ++column) volume += unit[0][column] * cofactor(0, column);
  for (int i = 0; i < 9; ++i)
    turn[i] = std::abs(volume) > kLeastVolume ? cofactor(i / 3, i % 3) / volume / lengths[i / 3] : NAN;
}

bool has_same_search(const Graph& a, const Graph& b) {
  return a.neighbours == b.neighbours &&
         std::ranges::equal(a.nodes, b.nodes, [](const GraphNode& one, const GraphNode& other) {
           return std::ranges::equal(one.place, other.place);
         });
}

}  // namespace

bool is_singular(const NodeMotion& motion) {
  double turn[9];
  write_turn(motion.matrix, turn);
  return !std::ranges::all_of(turn, [](double value) { return std::isfinite(value); });
}

std::shared_ptr<const Graph> make_graph(std::span<const NodeMotion> motions, int neighbours,
                                        const Graph* earlier) {
  auto graph = std::make_shared<Graph>();
  graph->neighbours = neighbours;
  graph->nodes.resize(motions.size());
  graph->turns.resize(9 * motions.size());
  std::vector<double> places;
  for (size_t i = 0; i < motions.size(); ++i) {
    const NodeMotion& motion = motions[i];
    GraphNode& node = graph->nodes[i];
    std::ranges::copy(motion.place, node.place);
    std::ranges::copy(motion.shift, node.shift);
    for (int cell = 0; cell < 9; ++cell) node.bend[cell] = motion.matrix[cell] - (cell % 4 == 0 ? 1 : 0);
    write_turn(motion.matrix, &graph->turns[9 * i]);
    places.insert(places.end(), motion.place, motion.place + 3);
  }
  graph->search = earlier != nullptr && has_same_search(*graph, *earlier)
                      ? earlier->search
                      : std::make_shared<NodeSearch>(places, neighbours);
  return graph;
}

}  // namespace sig
