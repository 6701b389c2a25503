#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/resample/column_methods.h"

// The property column-method: "NAME[,NAME...]=METHOD", with `;` between items.
namespace sig {

// Throws UsageError for what is wrong whatever the columns are.
void check_column_choices(std::string_view text);

// Throws Error for a name that is no numeric column of `schema`.
std::vector<ColumnChoice> parse_column_choices(std::string_view text, const Schema& schema);

// For an align that lacks some of its inputs: `text` without the names that `schema` does not have. A name
// that is there once one of `labels` is taken from its front stays, in that form.
std::string column_choices_among(std::string_view text, const Schema& schema,
                                 std::span<const std::string> labels);

}  // namespace sig
