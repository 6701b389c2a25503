#pragma once

#include <array>
#include <map>

#include "kernels/points/coordinates.h"
#include "kernels/points/graph.h"

namespace sig {

// A graph as its file gives it.
struct NodeTable {
  std::string path;
  int neighbours = 3;
  bool prefers_rows = false;  // For a file that has both `point` and x, y, z.
  std::vector<NodeMotion> motions;
  std::vector<int64_t> rows;           // The column `point`, where that gives the places.
  std::vector<std::string> lines;      // For messages: where each node stands in the file.
  std::shared_ptr<const Graph> graph;  // Null while the places are not known.

  // Adds a node for each row. Its errors do not name the file.
  void add(const Schema& schema, const Rows& part);
  // These do.
  void check_count() const;
  void check_invertible() const;
};

// The points in the rows that a table names.
class NodePlaces {
 public:
  NodePlaces() = default;
  // Keeps what `earlier` knows of them.
  explicit NodePlaces(const NodeTable& table, const NodePlaces* earlier = nullptr);

  // `rows` begin at row `first`. Returns false if one differs from what was known of it.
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
