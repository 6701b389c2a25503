#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// How flags name columns.
namespace sig::csv {

// Cuts `text` at each of `marks` that no backslash escapes. The parts keep their escapes.
std::vector<std::string> split_unescaped(std::string_view text, std::string_view marks);
std::string unescaped(std::string_view text);

// The columns that `list` names: an exact header, or else names, `#3` and globs between commas.
// Throws Error, naming `flag`, for an item that names none.
std::vector<size_t> find_columns(std::string_view list, std::span<const std::string> names,
                                 std::string_view flag);

// For messages: "column 'speed'" or "column 3".
std::string describe_column(std::span<const std::string> names, size_t column);

}  // namespace sig::csv
