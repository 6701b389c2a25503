#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/base/rows.h"
#include "kernels/points/graph_view.h"

// Which columns of a row are a point.
namespace sig {

// In any letter case, and with any unit in brackets. Throws Error if two columns answer to `name` alike.
std::optional<int64_t> column_named(const Schema& schema, std::string_view name);

// x, y and z, or none unless the file has all three. Throws Error if one of them is text.
std::vector<int64_t> named_point(const Schema& schema);

// For a search: x, y and z, else all columns.
std::vector<int64_t> search_columns(const Schema& schema);

// For a deformation: x, y and z, else the first three; and nx, ny and nz.
PointColumns point_columns(const Schema& schema);

// Throws Error for complex samples, as the two above do.
void check_real(const Schema& schema);

// The cells of `columns`, row after row, in the same scalar. Where that is all of them, nothing is copied.
Bytes select_columns(const Schema& schema, const Rows& rows, const std::vector<int64_t>& columns,
                     const Allocate& allocate);

}  // namespace sig
