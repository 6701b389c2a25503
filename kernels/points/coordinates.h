#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/base/rows.h"
#include "kernels/points/graph_view.h"

// Finds the columns that hold a point's coordinates.
namespace sig {

// Finds a column, ignoring case and units: "x" matches "X (mm)". Throws Error if two match equally well.
std::optional<int64_t> column_named(const Schema& schema, std::string_view name);

// Returns the columns x, y and z, or none unless all three exist. Throws Error if one of them is text.
std::vector<int64_t> named_point(const Schema& schema);

// Returns the columns that a neighbour search compares: x, y and z if they exist, or else all.
std::vector<int64_t> search_columns(const Schema& schema);

// Returns the columns to deform: x, y and z (or else the first three), and nx, ny and nz if they exist.
PointColumns point_columns(const Schema& schema);

// Throws Error for complex samples. search_columns() and point_columns() call it.
void check_real(const Schema& schema);

// Returns the cells of `columns`, row after row, in the same scalar type. Selecting all copies nothing.
Bytes select_columns(const Schema& schema, const Rows& rows, const std::vector<int64_t>& columns,
                     const Allocate& allocate);

}  // namespace sig
