#include "kernels/arrays/array_deformer.h"

#include "kernels/arrays/coordinates.h"
#include "kernels/deform/deformer.h"

namespace sig {
namespace {

void check_shapes(const GraphArrays& arrays) {
  const Shape& nodes = arrays.nodes.shape;
  if (nodes.size() != 1 && (nodes.size() != 2 || nodes[1] != 3))
    throw Error("the nodes have the shape {}, but must be (m, 3), or (m,) row numbers of the points",
                describe(nodes));
  const auto check = [&](const Array& array, const char* name, const Shape& wanted) {
    if (array.shape == wanted) return;
    throw Error("the {} have the shape {}, but must be {} for {}", name, describe(array.shape),
                describe(wanted), counted(nodes[0], "node", "nodes"));
  };
  if (arrays.rotations.shape != Shape{nodes[0], 9}) check(arrays.rotations, "rotations", {nodes[0], 3, 3});
  check(arrays.translations, "translations", {nodes[0], 3});
  check_real(arrays.nodes, "the nodes");
  check_real(arrays.rotations, "the rotations");
  check_real(arrays.translations, "the translations");
}

// The graph on the host, in the columns of NodeTable::add_cells().
Array table_of(ArrayCall& call, const GraphArrays& arrays) {
  const int64_t place_columns = arrays.nodes.rank() == 1 ? 1 : 3;
  Array table = call.allocate({NumberType::f64}, {arrays.nodes.shape[0], place_columns + 12}, kHost);
  const auto put = [&](const Array& array, int64_t first_column) {
    Array columns = Array::over(table.bytes(), table.type, array.shape);
    columns.strides[0] = table.strides[0];
    columns.data += first_column * sizeof(double);
    call.copy(columns, array.device == kHost ? array : call.dense(array, array.type, kHost));
  };
  put(arrays.nodes, 0);
  put(arrays.rotations, place_columns);
  put(arrays.translations, place_columns + 9);
  return table;
}

// Only the rows that are nodes come to the host.
NodePlaces places_among(ArrayCall& call, const Array& points, const NodeTable& table) {
  if (points.rank() != 2)
    throw Error("the nodes are row numbers, so the points must be (n, 3), and not {}",
                describe(points.shape));
  std::vector<int64_t> wanted = table.rows;
  std::erase_if(wanted, [&](int64_t row) { return row >= points.shape[0]; });
  const Array gathered = call.allocate({NumberType::f64}, {std::ssize(wanted), 3});
  for (int64_t i = 0; i < std::ssize(wanted); ++i)
    call.copy(gathered.part(0, {i, 1}), points.part(0, {wanted[i], 1}));
  const Array found = call.dense(gathered, gathered.type, kHost);

  NodePlaces places(table);
  Schema schema;
  schema.columns = 3;
  Rows row;
  row.count = 1;
  for (int64_t i = 0; i < std::ssize(wanted); ++i) {
    row.values = found.part(0, {i, 1}).bytes();
    places.take(schema, {}, row, wanted[i]);
  }
  return places;
}

}  // namespace

void ArrayDeformer::update_graph(ArrayCall& call, const Array& points, const GraphArrays& arrays) {
  check_shapes(arrays);
  const Bytes cells = table_of(call, arrays).bytes();
  const bool has_places = arrays.nodes.rank() == 2;
  if (has_places && cells_.size > 0 && graph_->neighbours == arrays.neighbours &&
      std::ranges::equal(cells.as<double>(), cells_.as<double>()))
    return;
  NodeTable table;
  table.neighbours = arrays.neighbours;
  table.add_cells(cells, has_places);
  table.check_count();
  graph_ = has_places ? make_graph(table.motions, table.neighbours, graph_.get())
                      : places_among(call, points, table)
                            .graph_of(table, "the array of points", points.shape[0], graph_.get());
  cells_ = has_places ? cells : Bytes{};
}

void ArrayDeformer::deform(ArrayCall& call, const Array& points, const GraphArrays& arrays, ElementType type,
                           const Settings& settings) {
  check_real(points, "the points");
  if (points.rank() == 0 || points.shape.back() != 3)
    throw Error("the points have the shape {}, but their last axis must hold x, y and z",
                describe(points.shape));
  Schema schema;
  schema.type = {compute_scalar(points.type.for_kernels().scalar, type.for_kernels().scalar)};
  schema.columns = 3;
  const RowCost cost = deform_cost(schema, arrays.neighbours);
  update_graph(call, points, arrays);
  backend_.choose(settings, call.device(), cost, points.count() / 3);
  call.use_threads(backend_.get().threads());

  const Array result = call.make_result(type, points.shape);
  const Scalar scalar = schema.type.scalar;
  const ElementType computed = ElementType::of(schema.type);
  const auto columns = std::make_shared<const PointColumns>();
  const auto leading = std::span(points.shape).first(points.rank() - 1);
  for_each_box(leading, backend_.batch_rows(cost, 3 * schema.row_bytes()),
               [&](std::span<const IndexRange> box) {
                 call.check_interrupt();
                 const Array input = call.dense(points.part(box), computed);
                 const Array part = result.part(box);
                 const bool is_direct = type == computed && part.is_dense();
                 const Array output = is_direct ? part : call.allocate(computed, part.shape);
                 call.run(backend_.get(), {DeformTask{graph_, columns, input.count() / 3},
                                           scalar,
                                           {Bytes{}, input.bytes()},
                                           scalar,
                                           output.bytes()});
                 if (!is_direct) call.copy(part, output);
               });
}

}  // namespace sig
