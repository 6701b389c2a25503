#pragma once

#include <array>
#include <map>

#include "kernels/points/coordinates.h"
#include "kernels/points/graph.h"

namespace sig {

// The nodes of a deformation graph, as read from its file.
struct NodeTable {
  std::string path;
  int neighbours = 3;
  bool prefers_rows = false;  // Whether `point` wins if the file has both `point` and x, y, z.
  std::vector<NodeMotion> motions;
  std::vector<int64_t> rows;           // The column `point`, if the nodes are given as row numbers.
  std::vector<std::string> lines;      // For messages: where each node stands in the file.
  std::shared_ptr<const Graph> graph;  // Null while the places are not known.

  // Adds a node for each row. The caller adds the file's name to any Error.
  void add(const Schema& schema, const Rows& part);
  // The same for rows of f64: x, y, z, or without `has_places` only point, and then r00 to tz. Messages count
  // these nodes from 0.
  void add_cells(const Bytes& cells, bool has_places);
  // Throw Error, with the file's name, for too few nodes and for a singular matrix.
  void check_count() const;
  void check_invertible() const;
};

// The coordinates of the nodes that a NodeTable gives as row numbers.
class NodePlaces {
 public:
  NodePlaces() = default;
  // Copies any coordinates that `earlier` already has for the same rows.
  explicit NodePlaces(const NodeTable& table, const NodePlaces* earlier = nullptr);

  // Records the nodes among `rows`, which start at row `first`. Returns false if a known point differs.
  bool take(const Schema& schema, const PointColumns& columns, const Rows& rows, int64_t first);
  [[nodiscard]] bool is_complete() const { return unknown_ == 0; }
  // The first node of `table` whose row is not known and lies below `end`.
  [[nodiscard]] std::optional<size_t> first_unknown(const NodeTable& table, int64_t end = INT64_MAX) const;
  // Whether the two have the same point in every row that both know.
  [[nodiscard]] bool agrees_with(const NodePlaces& other) const;

  // Throws Error for a row that is beyond the `count` rows of `source`, or holds no finite point.
  [[nodiscard]] std::shared_ptr<const Graph> graph_of(const NodeTable& table, std::string_view source,
                                                      int64_t count, const Graph* earlier) const;

 private:
  using Place = std::array<double, 3>;

  std::map<int64_t, std::optional<Place>> places_;
  size_t unknown_ = 0;
};

}  // namespace sig
