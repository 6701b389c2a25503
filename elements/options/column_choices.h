#pragma once

#include <string_view>
#include <vector>

#include "kernels/stream/column_methods.h"

// The property column-method: "NAME[,NAME...]=METHOD", with `;` between items.
namespace sig {

// Throws UsageError for what is wrong whatever the columns are.
void check_column_choices(std::string_view text);

// Throws Error for a name that is no numeric column of `format`.
std::vector<ColumnChoice> parse_column_choices(std::string_view text, const Format& format);

}  // namespace sig
