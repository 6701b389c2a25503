#pragma once

#include "formats/csv/detect/plan.h"

// Parses plain numbers in place, one cell at a time, for rows that parse_plain_rows() cannot take. Other
// cells are left to the caller.
namespace sig::csv {

// Parses cells from `column` until one is not a plain number or the row ends, and returns the next column.
// Stores the values in `row` and the timestamp in `time`.
size_t parse_plain_cells(const TablePlan& plan, Cursor& cursor, size_t column, double* row, int64_t& time);
size_t parse_plain_cells(const TablePlan& plan, Cursor& cursor, size_t column, float* row, int64_t& time);

}  // namespace sig::csv
