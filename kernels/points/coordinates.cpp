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

// Empty unless the file has all three.
std::vector<int64_t> columns_named(const Format& format, const Names& names) {
  const auto is_text = [&](std::string_view name) {
    return std::ranges::any_of(format.side,
                               [&](const SideColumn& side) { return answers_to(side.name, name); });
  };
  const auto is_number = [&](std::string_view name) {
    return std::ranges::any_of(format.names,
                               [&](const std::string& given) { return answers_to(given, name); });
  };
  if (!std::ranges::all_of(names, [&](std::string_view name) { return is_number(name) || is_text(name); }))
    return {};
  std::vector<int64_t> columns;
  for (const std::string_view name : names) {
    const auto column = column_named(format, name);
    if (!column) throw Error("column '{}' is not read as numbers, so it cannot be a coordinate", name);
    columns.push_back(*column);
  }
  return columns;
}

}  // namespace

void check_real(const Format& format) {
  if (format.type.is_complex())
    throw Error("the samples are complex ({}), but coordinates must be real", format.type.name());
}

std::optional<int64_t> column_named(const Format& format, std::string_view name) {
  const bool has_exact = std::ranges::count(format.names, name) > 0;
  std::optional<int64_t> found;
  for (int64_t column = 0; column < std::ssize(format.names); ++column) {
    if (has_exact ? format.names[column] != name : !answers_to(format.names[column], name)) continue;
    if (found) throw Error("two columns are named {}; rename one", name);
    found = column;
  }
  return found;
}

std::vector<int64_t> named_point(const Format& format) { return columns_named(format, {"x", "y", "z"}); }

std::vector<int64_t> search_columns(const Format& format) {
  check_real(format);
  std::vector<int64_t> columns = named_point(format);
  if (!columns.empty()) return columns;
  columns.resize(format.columns);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

PointColumns point_columns(const Format& format) {
  check_real(format);
  const std::vector<int64_t> point = named_point(format);
  if (format.columns < 3)
    throw Error("a point needs 3 columns of numbers, but the rows have {}", format.columns);
  PointColumns columns;
  columns.count = format.columns;
  std::ranges::copy(point, columns.point);
  const std::vector<int64_t> normal = columns_named(format, {"nx", "ny", "nz"});
  if (std::ranges::find_first_of(normal, columns.point) != normal.end())
    throw Error(
        "the first three columns are no point, since they hold a normal; name the point's x, y and z");
  std::ranges::copy(normal, columns.normal);
  return columns;
}

Bytes select_columns(const Format& format, const Rows& rows, const std::vector<int64_t>& columns,
                     const Allocate& allocate) {
  if (std::ssize(columns) == format.columns && std::ranges::is_sorted(columns)) return rows.values;
  Bytes selected = allocate(rows.count * columns.size() * format.type.size());
  with_scalar(format.type.scalar, [&]<class T>(T) {
    const T* from = rows.values.as<const T>().data();
    T* to = selected.as<T>().data();
    for (int64_t row = 0; row < rows.count; ++row, from += format.columns) {
      for (const int64_t column : columns) *to++ = from[column];
    }
  });
  return selected;
}

}  // namespace sig
