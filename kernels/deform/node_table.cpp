#include "kernels/deform/node_table.h"

#include <numeric>

#include "kernels/base/error.h"
#include "kernels/base/reporter.h"

namespace sig {
namespace {

constexpr std::array<std::string_view, 12> kMotionNames = {"r00", "r01", "r02", "r10", "r11", "r12",
                                                           "r20", "r21", "r22", "tx",  "ty",  "tz"};
constexpr const char* kLayout = "x, y, z (or point), r00 to r22, tx, ty, tz";

// The columns of a node's place, which are three or one, and then those of its motion.
std::vector<int64_t> node_columns(const Schema& schema, bool prefers_rows) {
  check_real(schema);
  std::vector<int64_t> columns;
  if (schema.names.empty()) {
    if (schema.columns != 15 && schema.columns != 13) {
      throw Error("a graph without a header has 15 or 13 columns, {}, but this has {}", kLayout,
                  schema.columns);
    }
    columns.resize(schema.columns);
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
  }
  std::vector<std::string_view> names = {"x", "y", "z"};
  const bool has_places = std::ranges::all_of(
      names, [&](std::string_view name) { return column_named(schema, name).has_value(); });
  if (column_named(schema, "point") && (prefers_rows || !has_places)) names = {"point"};
  names.insert(names.end(), kMotionNames.begin(), kMotionNames.end());
  for (const std::string_view name : names) {
    const auto column = column_named(schema, name);
    if (!column) throw Error("there is no column of numbers named {}; a graph has {}", name, kLayout);
    columns.push_back(*column);
  }
  return columns;
}

// Missing values count as equal.
bool are_same(std::span<const double> a, std::span<const double> b) {
  return std::ranges::equal(a, b,
                            [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); });
}

}  // namespace

void NodeTable::add(const Schema& schema, const Rows& part) {
  const std::vector<int64_t> columns = node_columns(schema, prefers_rows);
  std::vector<double> cells(columns.size());
  for (int64_t row = 0; row < part.count; ++row) {
    const std::string& line = lines.emplace_back(part.describe(row));
    for (size_t i = 0; i < columns.size(); ++i) {
      cells[i] = cell_of(schema, part, row, columns[i]);
      if (!std::isfinite(cells[i])) {
        throw Error(at(line), "{} is {}, but a node needs all its numbers",
                    schema.describe_column(columns[i]), std::isnan(cells[i]) ? "missing" : "infinite");
      }
    }
    NodeMotion& motion = motions.emplace_back();
    std::copy(cells.end() - 12, cells.end() - 3, motion.matrix);
    std::copy(cells.end() - 3, cells.end(), motion.shift);
    if (cells.size() == 15) {
      std::copy_n(cells.begin(), 3, motion.place);
    } else if (cells[0] >= 0 && cells[0] < 0x1p53 && cells[0] == std::floor(cells[0])) {
      rows.push_back(static_cast<int64_t>(cells[0]));
    } else {
      throw Error(at(line), "point {} is no row; rows are whole numbers, counted from 0", cells[0]);
    }
  }
}

void NodeTable::add_cells(const Bytes& cells, bool has_places) {
  Schema schema;
  schema.names = has_places ? std::vector<std::string>{"x", "y", "z"} : std::vector<std::string>{"point"};
  schema.names.insert(schema.names.end(), kMotionNames.begin(), kMotionNames.end());
  schema.columns = std::ssize(schema.names);
  const auto numbers = std::make_shared<LineMap>();
  numbers->unit = "node";
  numbers->add(0, 0);
  Rows part;
  part.count = static_cast<int64_t>(cells.size / schema.row_bytes());
  part.values = cells;
  part.lines = numbers;
  add(schema, part);
}

void NodeTable::check_count() const {
  if (std::ssize(motions) > neighbours) return;
  throw Error(in_source(path),
              "the graph has {}, but `neighbours={}` needs {}, since the next nearest sets the weights",
              counted(motions.size(), "node", "nodes"), neighbours, neighbours + 1);
}

void NodeTable::check_invertible() const {
  const auto node = std::ranges::find_if(motions, is_singular);
  if (node == motions.end()) return;
  throw Error(in_source(path, lines[node - motions.begin()]),
              "the matrix is singular, so it cannot turn the normals nx, ny, nz");
}

NodePlaces::NodePlaces(const NodeTable& table, const NodePlaces* earlier) {
  for (const int64_t row : table.rows) {
    const bool is_known = earlier != nullptr && earlier->places_.contains(row);
    places_[row] = is_known ? earlier->places_.at(row) : std::nullopt;
  }
  unknown_ = std::ranges::count_if(places_, [](const auto& entry) { return !entry.second; });
}

bool NodePlaces::take(const Schema& schema, const PointColumns& columns, const Rows& rows, int64_t first) {
  bool agrees = true;
  for (auto at = places_.lower_bound(first); at != places_.end() && at->first - first < rows.count; ++at) {
    Place place;
    for (int axis = 0; axis < 3; ++axis)
      place[axis] = cell_of(schema, rows, at->first - first, columns.point[axis]);
    std::optional<Place>& known = at->second;
    if (known) {
      agrees = agrees && are_same(*known, place);
    } else {
      known = place;
      --unknown_;
    }
  }
  return agrees;
}

std::optional<size_t> NodePlaces::first_unknown(const NodeTable& table, int64_t end) const {
  const auto node =
      std::ranges::find_if(table.rows, [&](int64_t row) { return row < end && !places_.at(row); });
  return node == table.rows.end() ? std::nullopt : std::optional<size_t>(node - table.rows.begin());
}

bool NodePlaces::agrees_with(const NodePlaces& other) const {
  return std::ranges::all_of(places_, [&](const auto& entry) {
    const auto theirs = other.places_.find(entry.first);
    return theirs == other.places_.end() || !theirs->second || !entry.second ||
           are_same(*entry.second, *theirs->second);
  });
}

std::shared_ptr<const Graph> NodePlaces::graph_of(const NodeTable& table, std::string_view source,
                                                  int64_t count, const Graph* earlier) const {
  std::vector<NodeMotion> motions = table.motions;
  for (size_t node = 0; node < motions.size(); ++node) {
    const std::optional<Place>& place = places_.at(table.rows[node]);
    if (!place) {
      throw Error(in_source(table.path, table.lines[node]),
                  "point {} is out of range, since {} has {}, counted from 0", table.rows[node], source,
                  counted(count, "row", "rows"));
    }
    if (!std::ranges::all_of(*place, [](double value) { return std::isfinite(value); })) {
      throw Error(in_source(table.path, table.lines[node]),
                  "point {} of {} has a missing or infinite coordinate, so it cannot be a node",
                  table.rows[node], source);
    }
    std::ranges::copy(*place, motions[node].place);
  }
  return make_graph(motions, table.neighbours, earlier);
}

}  // namespace sig
