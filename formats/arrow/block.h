#pragma once

#include "formats/arrow/batches.h"
#include "formats/csv/read/block.h"

namespace sig::arrow {

// Turns columns into rows, as csv::parse_block() does with lines. Chunks do not depend on one another, so
// they can run on all cores. Throws Error for a time that is wrong.
csv::Block read_block(const csv::TablePlan& plan, std::span<const Field> fields, std::span<const Run> runs);

// Whether the option `column-type` makes text of a column of another type.
inline bool is_spelled(const csv::Column& column, const Type& type) {
  return column.is_declared && column.type == ColumnType::text && !type.is_string();
}

}  // namespace sig::arrow
