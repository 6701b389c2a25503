#include <numeric>

#include "kernels/points/graph.h"
#include "tests/kernels/harness.h"

namespace sig::test {
namespace {

using Vector = std::array<Real, 3>;
using Nodes = std::vector<NodeMotion>;

enum class Cloud : uint8_t { cube, plane, lattice, copies, clusters };

// Within a unit cube at `centre`.
Nodes nodes_of(Dice& dice, Cloud shape, int count, double centre = 0) {
  Nodes nodes(count);
  for (int i = 0; i < count; ++i) {
    NodeMotion& node = nodes[i];
    for (int axis = 0; axis < 3; ++axis) {
      double place = dice.between(0, 1);
      if (shape == Cloud::plane && axis == 1) place = 0.5;
      if (shape == Cloud::lattice) place = (i >> 3 * axis & 7) / 8.0;
      if (shape == Cloud::copies) place = static_cast<double>(dice.from(0, 1));
      if (shape == Cloud::clusters) place = (i >> axis & 1) + place * 1e-3;
      node.place[axis] = centre + place;
      node.shift[axis] = dice.between(-0.1, 0.1);
    }
    for (int cell = 0; cell < 9; ++cell)
      node.matrix[cell] = (cell % 4 == 0 ? 1 : 0) + dice.between(-0.2, 0.2);
  }
  return nodes;
}

// Among the nodes, on one, at equal distances from a lattice's, just outside, or far away.
Vector point_near(Dice& dice, const Nodes& nodes, double centre) {
  const int64_t kind = dice.from(0, 7);
  const NodeMotion& node = nodes[dice.from(0, std::ssize(nodes) - 1)];
  Vector point;
  for (int axis = 0; axis < 3; ++axis) {
    point[axis] = centre + dice.between(0, 1);
    if (kind == 0) point[axis] = node.place[axis];
    if (kind == 1) point[axis] = centre + static_cast<double>(dice.from(0, 16)) / 16;
    if (kind == 2) point[axis] = centre + dice.between(-0.3, 1.3);
    if (kind == 3) point[axis] = centre + dice.between(-50, 50);
  }
  return point;
}

// The m for which transpose(matrix)·m = normal, by Cramer's rule.
Vector turned(const double* matrix, const Vector& normal) {
  const auto determinant = [&](int replaced) {
    const auto at = [&](int row, int column) -> Real {
      return row == replaced ? normal[column % 3] : matrix[3 * row + column % 3];
    };
    Real sum = 0;
    for (int c = 0; c < 3; ++c) sum += at(0, c) * (at(1, c + 1) * at(2, c + 2) - at(1, c + 2) * at(2, c + 1));
    return sum;
  };
  return {determinant(0) / determinant(-1), determinant(1) / determinant(-1),
          determinant(2) / determinant(-1)};
}

struct Warped {
  Vector point{};
  Vector normal{};
  Real condition = 1;  // How much the weights magnify the rounding of the distances.
};

Warped warp(const Nodes& nodes, int neighbours, const Vector& v, const Vector& normal) {
  std::vector<std::pair<Real, size_t>> order;
  for (size_t j = 0; j < nodes.size(); ++j) {
    Real square = 0;
    for (int a = 0; a < 3; ++a) square += (v[a] - nodes[j].place[a]) * (v[a] - nodes[j].place[a]);
    order.emplace_back(square, j);
  }
  std::ranges::partial_sort(order, order.begin() + neighbours + 1);
  const Real most = std::sqrt(order[neighbours].first);
  std::vector<Real> weights(neighbours);
  for (int j = 0; j < neighbours; ++j)
    weights[j] = most > 0 ? std::pow(1 - std::sqrt(order[j].first) / most, 2) : 0;
  Warped result;
  if (weights[0] > 0) result.condition = 1 / std::sqrt(weights[0]);
  if (weights[0] == 0) std::ranges::fill(weights, 1);
  const Real sum = std::accumulate(weights.begin(), weights.end(), Real{0});
  for (int j = 0; j < neighbours; ++j) {
    const NodeMotion& node = nodes[order[j].second];
    for (int a = 0; a < 3; ++a) {
      Real moved = Real{node.place[a]} + node.shift[a];
      for (int b = 0; b < 3; ++b) moved += node.matrix[3 * a + b] * (v[b] - node.place[b]);
      result.point[a] += weights[j] / sum * moved;
      result.normal[a] += weights[j] / sum * turned(node.matrix, normal)[a];
    }
  }
  const Real length = std::hypot(result.normal[0], result.normal[1], result.normal[2]);
  for (Real& part : result.normal) part /= length > 0 ? length : 1;
  return result;
}

constexpr PointColumns kWithNormals{8, {5, 1, 2}, {7, 3, 4}};

struct DeformCase {
  Cloud shape;
  int nodes;
  int neighbours;
  Scalar scalar = Scalar::f64;
  PointColumns columns = {};
  double centre = 0;
  int points = 300;
};

Real rounded(Real value, Scalar scalar) {
  return scalar == Scalar::f32 ? Real{static_cast<float>(value)} : Real{static_cast<double>(value)};
}

std::vector<Real> cloud_of(Dice& dice, const DeformCase& test, const Nodes& nodes) {
  std::vector<Real> cells = dice.values(test.points * test.columns.count, test.scalar);
  for (int64_t row = 0; row < test.points; ++row) {
    const Vector point = point_near(dice, nodes, test.centre);
    for (int axis = 0; axis < 3; ++axis)
      cells[row * test.columns.count + test.columns.point[axis]] = rounded(point[axis], test.scalar);
  }
  return cells;
}

testing::AssertionResult is_warped(const DeformCase& test, const Nodes& nodes, const Real* input,
                                   const Real* got) {
  const PointColumns& columns = test.columns;
  Vector point;
  Vector normal{};
  for (int axis = 0; axis < 3; ++axis) {
    point[axis] = input[columns.point[axis]];
    if (columns.has_normal()) normal[axis] = input[columns.normal[axis]];
  }
  const Warped warped = warp(nodes, test.neighbours, point, normal);
  const Real last_digit = test.scalar == Scalar::f32 ? 1.2e-7 : 2.3e-16;
  const Real span = 1 + std::hypot(point[0] - test.centre, point[1] - test.centre, point[2] - test.centre);
  std::vector<Real> wanted(input, input + columns.count);
  std::vector<Real> bounds(columns.count);
  for (int axis = 0; axis < 3; ++axis) {
    wanted[columns.point[axis]] = warped.point[axis];
    bounds[columns.point[axis]] = last_digit * std::abs(warped.point[axis]) + 4e-15 * span * warped.condition;
    if (!columns.has_normal()) continue;
    wanted[columns.normal[axis]] = warped.normal[axis];
    bounds[columns.normal[axis]] = last_digit + 4e-15 * warped.condition;
  }
  for (int64_t column = 0; column < columns.count; ++column) {
    if (std::abs(got[column] - wanted[column]) <= bounds[column]) continue;
    return testing::AssertionFailure() << "column " << column << " is " << got[column] << ", off by "
                                       << got[column] - wanted[column] << " and not " << bounds[column];
  }
  return testing::AssertionSuccess();
}

class Deform : public OnEveryBackend {
 protected:
  // In jobs of up to `most_rows`.
  static std::unique_ptr<Collector> run(const std::shared_ptr<const Graph>& graph,
                                        const PointColumns& columns, Scalar scalar,
                                        const std::vector<Real>& cells, int64_t most_rows = 0,
                                        int threads = 0) {
    auto collector = std::make_unique<Collector>(backend(threads));
    const Schema schema = collector->schema = schema_of({scalar}, columns.count);
    const Rows rows = rows_of(schema, cells);
    const auto shared_columns = std::make_shared<PointColumns>(columns);
    Dice dice(1);
    for (int64_t first = 0; first < rows.count;) {
      const int64_t count =
          std::min(most_rows > 0 ? dice.from(1, most_rows) : rows.count, rows.count - first);
      Rows part = slice(schema, rows, first, count);
      const Bytes input = std::exchange(part.values, collector->allocate(part.values.size));
      collector->submit(
          {DeformTask{graph, shared_columns, count}, scalar, {Bytes{}, input}, scalar, part.values},
          [part](const JobStats&) { return std::vector<Rows>{part}; });
      first += count;
    }
    collector->land();
    return collector;
  }

  static void check(std::initializer_list<DeformCase> cases) {
    for (const DeformCase& test : cases) {
      Dice dice(test.nodes + test.neighbours);
      const Nodes nodes = nodes_of(dice, test.shape, test.nodes, test.centre);
      const std::vector<Real> cells = cloud_of(dice, test, nodes);
      const std::vector<Real> got =
          reals_of(*run(make_graph(nodes, test.neighbours), test.columns, test.scalar, cells));
      ASSERT_EQ(got.size(), cells.size());
      for (size_t i = 0; i < cells.size(); i += test.columns.count) {
        ASSERT_TRUE(is_warped(test, nodes, &cells[i], &got[i]))
            << "case " << &test - cases.begin() << ", row " << i / test.columns.count;
      }
    }
  }
};

TEST_P(Deform, FollowsTheFormula) {
  check({{Cloud::cube, 4, 3},
         {Cloud::cube, 200, 3, Scalar::f32, {}, 0, 2000},
         {Cloud::cube, 200, 4, Scalar::f64, kWithNormals},
         {Cloud::cube, 200, 1, Scalar::f32, kWithNormals},
         {Cloud::plane, 60, 7, Scalar::f32, {4, {1, 2, 3}}},
         {Cloud::cube, 41, 40, Scalar::f32},
         {Cloud::cube, 1000, 8, Scalar::f64, kWithNormals},
         {Cloud::cube, 1000, 3},
         {Cloud::cube, 70'000, 3, Scalar::f64, {}, 0, 40}});
}

TEST_P(Deform, TiesCrowdsAndFarCoordinates) {
  check({{Cloud::lattice, 512, 3},
         {Cloud::lattice, 64, 5, Scalar::f32, kWithNormals},
         {Cloud::lattice, 128, 40, Scalar::f64, {}, 5e6},
         {Cloud::copies, 200, 3},
         {Cloud::copies, 16, 4, Scalar::f64, kWithNormals},
         {Cloud::clusters, 1000, 3},
         {Cloud::cube, 200, 3, Scalar::f64, kWithNormals, -5e6}});
}

TEST_P(Deform, OneRigidMotionMovesEveryPointRigidly) {
  constexpr double kTurn[9] = {0.36, 0.48, -0.8, -0.8, 0.6, 0, 0.48, 0.64, 0.6};
  const auto turn = [&](const auto* v, int axis) {
    return Real{kTurn[3 * axis]} * v[0] + Real{kTurn[3 * axis + 1]} * v[1] + Real{kTurn[3 * axis + 2]} * v[2];
  };
  Dice dice(3);
  Nodes nodes = nodes_of(dice, Cloud::cube, 200);
  for (NodeMotion& node : nodes) {
    std::ranges::copy(kTurn, node.matrix);
    for (int axis = 0; axis < 3; ++axis)
      node.shift[axis] = static_cast<double>(turn(node.place, axis) + axis - node.place[axis]);
  }
  const DeformCase test{Cloud::cube, 200, 3, Scalar::f64, {6, {0, 1, 2}, {3, 4, 5}}, 0, 3000};
  const std::vector<Real> cells = cloud_of(dice, test, nodes);
  std::vector<Real> wanted(cells.size());
  for (size_t i = 0; i < cells.size(); i += 6) {
    for (int axis = 0; axis < 3; ++axis) {
      wanted[i + axis] = turn(&cells[i], axis) + axis;
      wanted[i + 3 + axis] = turn(&cells[i + 3], axis) / std::hypot(cells[i + 3], cells[i + 4], cells[i + 5]);
    }
  }
  EXPECT_TRUE(is_accurate(reals_of(*run(make_graph(nodes, 3), test.columns, Scalar::f64, cells)), wanted, {},
                          Scalar::f64));
}

TEST_P(Deform, MissingValuesStayInTheirRowAndIntegersAreRounded) {
  Nodes nodes;
  for (const double x : {0, 1, 2, 3})
    nodes.push_back({{x, 0, 0}, {1, 0, 0, 0, 1, 0, 0, 0, 1}, {0.25, 1.75, -7}});
  const auto graph = make_graph(nodes, 3);
  const std::vector<Real> cells = {1, NAN, 3,        0,   0, 2, 9,    //
                                   1, 2,   INFINITY, 0,   0, 2, 9,    //
                                   1, 2,   3,        NAN, 0, 2, 9,    //
                                   1, 2,   3,        0,   0, 0, NAN,  //
                                   1, 2,   3,        0,   0, 2, 9};
  const std::vector<Real> wanted = {NAN,  NAN,  NAN, NAN, NAN, NAN, 9,    //
                                    NAN,  NAN,  NAN, NAN, NAN, NAN, 9,    //
                                    1.25, 3.75, -4,  NAN, NAN, NAN, 9,    //
                                    1.25, 3.75, -4,  0,   0,   0,   NAN,  //
                                    1.25, 3.75, -4,  0,   0,   1,   9};
  for (const Scalar scalar : {Scalar::f32, Scalar::f64})
    EXPECT_TRUE(
        is_accurate(reals_of(*run(graph, {7, {0, 1, 2}, {3, 4, 5}}, scalar, cells)), wanted, {}, scalar));
  for (const Scalar scalar : {Scalar::i16, Scalar::i32}) {
    EXPECT_THAT(reals_of(*run(graph, {4}, scalar, {1, 2, 3, 4, -300, 200, 0, 5})),
                testing::ElementsAre(1, 4, -4, 4, -300, 202, -7, 5));
  }
}

TEST_P(Deform, AnyCutGivesTheSameBits) {
  for (const DeformCase& test : {DeformCase{Cloud::cube, 200, 3, Scalar::f32, {}, 0, 5000},
                                 DeformCase{Cloud::lattice, 64, 9, Scalar::f64, kWithNormals, 0, 2000}}) {
    Dice dice(5);
    const Nodes nodes = nodes_of(dice, test.shape, test.nodes);
    const auto graph = make_graph(nodes, test.neighbours);
    const std::vector<Real> cells = cloud_of(dice, test, nodes);
    EXPECT_EQ(bits_of(*run(graph, test.columns, test.scalar, cells)),
              bits_of(*run(graph, test.columns, test.scalar, cells, 700, 1)));
  }
}

SIG_ON_EVERY_BACKEND(Deform);

std::vector<int32_t> nearest_nodes(const GraphView& view, const double* point) {
  std::vector<Neighbour> heap(view.neighbours + 1);
  ManyNearest nearest(view.neighbours + 1, heap.data());
  view.find(point, nearest);
  std::vector<int32_t> rows;
  nearest.each([&](int, const Neighbour& node) { rows.push_back(node.row); });
  return rows;
}

TEST(NodeGrid, FindsWhatTheTreeFindsAtTheCornersOfItsCells) {
  for (const Cloud shape : {Cloud::cube, Cloud::plane, Cloud::lattice, Cloud::copies}) {
    for (const double centre : {0.0, 6e6}) {
      Dice dice(7);
      const auto graph = make_graph(nodes_of(dice, shape, 128, centre), centre > 0 ? 3 : 6);
      const GraphView view = graph->view(kOnHost);
      ASSERT_GT(view.grid.side[0], 0);
      GraphView tree = view;
      tree.grid = {};
      for (int i = 0; i < 5000; ++i) {
        double point[3];
        for (int axis = 0; axis < 3; ++axis) {
          const auto edge = static_cast<double>(dice.from(0, view.grid.side[axis]));
          point[axis] = view.grid.low[axis] + edge / view.grid.cells_per_unit[axis];
          point[axis] = std::nextafter(point[axis], point[axis] + dice.pick({-1, 0, 1}));
        }
        ASSERT_EQ(nearest_nodes(view, point), nearest_nodes(tree, point));
      }
    }
  }
}

TEST(Graph, SharesTheSearchOnlyForTheSamePlacesAndNeighbours) {
  Dice dice(9);
  Nodes nodes = nodes_of(dice, Cloud::cube, 10);
  const auto first = make_graph(nodes, 3);
  nodes[4].shift[0] += 1;
  EXPECT_EQ(make_graph(nodes, 3, first.get())->search, first->search);
  EXPECT_NE(make_graph(nodes, 4, first.get())->search, first->search);
  nodes[9].place[2] += 1;
  EXPECT_NE(make_graph(nodes, 3, first.get())->search, first->search);
}

}  // namespace
}  // namespace sig::test
