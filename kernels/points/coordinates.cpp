#include "kernels/points/coordinates.h"

#include <array>
#include <cctype>
#include <numeric>

#include "kernels/base/error.h"

namespace sig {
namespace {

using Names = std::array<std::string_view, 3>;

bool answers_to(std::string_view header, std::string_view name) {
  header = header.substr(0, header.find_first_of("(["));
  header = header.substr(0, header.find_last_not_of(' ') + 1);
  return std::ranges::equal(header, name, [](unsigned char a, char b) { return std::tolower(a) == b; });
}

// Returns the columns with these names, or none unless all three exist.
std::vector<int64_t> columns_named(const Schema& schema, const Names& names) {
  const auto is_text = [&](std::string_view name) {
    return std::ranges::any_of(schema.side,
                               [&](const SideColumn& side) { return answers_to(side.name, name); });
  };
  const auto is_number = [&](std::string_view name) {
    return std::ranges::any_of(schema.names,
                               [&](const std::string& given) { return answers_to(given, name); });
  };
  if (!std::ranges::all_of(names, [&](std::string_view name) { return is_number(name) || is_text(name); }))
    return {};
  std::vector<int64_t> columns;
  for (const std::string_view name : names) {
    const auto column = column_named(schema, name);
    if (!column) throw Error("column '{}' is not read as numbers, so it cannot be a coordinate", name);
    columns.push_back(*column);
  }
  return columns;
}

}  // namespace

void check_real(const Schema& schema) {
  if (schema.type.is_complex())
    throw Error("the samples are complex ({}), but coordinates must be real", schema.type.name());
}

std::optional<int64_t> column_named(const Schema& schema, std::string_view name) {
  const bool has_exact = std::ranges::count(schema.names, name) > 0;
  std::optional<int64_t> found;
  for (int64_t column = 0; column < std::ssize(schema.names); ++column) {
    if (has_exact ? schema.names[column] != name : !answers_to(schema.names[column], name)) continue;
    if (found) throw Error("two columns are named {}; rename one", name);
    found = column;
  }
  return found;
}

std::vector<int64_t> named_point(const Schema& schema) { return columns_named(schema, {"x", "y", "z"}); }

std::vector<int64_t> search_columns(const Schema& schema) {
  check_real(schema);
  std::vector<int64_t> columns = named_point(schema);
  if (!columns.empty()) return columns;
  columns.resize(schema.columns);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

PointColumns point_columns(const Schema& schema) {
  check_real(schema);
  const std::vector<int64_t> point = named_point(schema);
  if (schema.columns < 3)
    throw Error("a point needs 3 columns of numbers, but the rows have {}", schema.columns);
  PointColumns columns;
  columns.count = schema.columns;
  std::ranges::copy(point, columns.point);
  const std::vector<int64_t> normal = columns_named(schema, {"nx", "ny", "nz"});
  if (std::ranges::find_first_of(normal, columns.point) != normal.end())
    throw Error(
        "the first three columns are no point, since they hold a normal; name the point's x, y and z");
  std::ranges::copy(normal, columns.normal);
  return columns;
}

Bytes select_columns(const Schema& schema, const Rows& rows, const std::vector<int64_t>& columns,
                     const Allocate& allocate) {
  std::vector<ColumnRun> runs;
  for (const int64_t column : columns) add_to_runs(runs, column);
  return take_columns(rows.values, rows.count, schema.columns, runs, allocate);
}

}  // namespace sig
