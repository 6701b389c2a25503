#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/resample/column_methods.h"
#include "kernels/resample/resample_options.h"

// The property `column-method`: "NAME[,NAME...]=METHOD", with `;` between items.
namespace sig {

// Throws UsageError for a syntax error or an unknown method.
void check_column_choices(std::string_view text);

// Throws Error for a name that is no numeric column of `schema`.
std::vector<ColumnChoice> parse_column_choices(std::string_view text, const Schema& schema);

// Returns the numeric columns that `text` selects, in order. Throws Error, naming `flag`, if there are none.
std::vector<int64_t> parse_numeric_columns(const std::string& text, const Schema& schema, const char* flag);

// Parses the property `by`. Throws Error for a name that is not a column of `schema`, or is its time.
std::vector<KeyColumn> parse_key(std::string_view text, const Schema& schema);

// For an align with absent inputs: returns `text` without the names that `schema` lacks. A name with one of
// `labels` as its prefix, such as "imu.x", becomes "x" if `schema` has only the latter.
std::string column_choices_among(std::string_view text, const Schema& schema,
                                 std::span<const std::string> labels);

}  // namespace sig
