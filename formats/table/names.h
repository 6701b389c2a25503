#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// How options refer to columns.
namespace sig::csv {

// Cuts `text` at each of `marks` that no backslash escapes. The parts keep their escapes.
std::vector<std::string> split_unescaped(std::string_view text, std::string_view marks);
std::string unescaped(std::string_view text);
// The items of a list property, which has ; between them.
std::vector<std::string> list_items(std::string_view text);

// An item such as "x,y=spline".
struct Assignment {
  std::string names;
  std::string choice;
};
// Parses a list of assignments. Throws UsageError, naming `flag`, unless each ends in one of `choices`.
std::vector<Assignment> read_assignments(std::string_view text, std::string_view flag,
                                         const std::vector<std::string>& choices);

// Returns the columns that `list` selects: one exact name, or else a comma-separated list of names, `#3`,
// `#1-8` and globs. `unnamed` is the column count if `names` is empty. Throws Error, naming `flag`, for an
// item that matches no column.
std::vector<size_t> find_columns(std::string_view list, std::span<const std::string> names,
                                 std::string_view flag, size_t unnamed = 0);

// For messages: "column 'speed'" or "column 3".
std::string describe_column(std::span<const std::string> names, size_t column);

}  // namespace sig::csv
